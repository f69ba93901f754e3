// Arbitraries that stay near real input, where random bytes would never get past a parser's first check.
import fc from 'fast-check';

export const SEEDED = { seed: 1, numRuns: 1000 };

const odd = fc.constantFrom(null, '', 'x', -1, 1.5, 1e300, true, [], [null], {}, { length: 1e9 });

/** The value, with some part of it at any depth left out or replaced. */
export function damagedValue(value: unknown): fc.Arbitrary<unknown> {
  const replaced = fc.oneof(odd, fc.jsonValue({ maxDepth: 2 }), fc.constant(undefined));
  if (typeof value !== 'object' || value === null) return replaced;
  const inner = Object.entries(value).map(([key, part]) =>
    damagedValue(part).map((changed) => Object.assign(structuredClone(value), { [key]: changed })),
  );
  return fc.oneof(replaced, ...inner);
}

/** The bytes, with a few short runs overwritten, left out or put in. */
export function damagedBytes(bytes: Buffer): fc.Arbitrary<Buffer> {
  const edit = fc.tuple(fc.nat(bytes.length), fc.nat(3), fc.uint8Array({ maxLength: 3 }));
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce((all, [at, cut, put]) => Buffer.concat([all.subarray(0, at), put, all.subarray(at + cut)]), bytes),
    );
}

export const damagedJson = (json: string): fc.Arbitrary<string> =>
  fc.oneof(
    damagedValue(JSON.parse(json)).map((value) => JSON.stringify(value) ?? ''),
    damagedBytes(Buffer.from(json)).map(String),
  );
