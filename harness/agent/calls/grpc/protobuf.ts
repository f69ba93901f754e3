// Protobuf without a schema: a field is named by its path of field numbers. Malformed input throws a RangeError.
import { MOST_FIELDS } from './limits.ts';

const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;
const FIXED_32 = 5;
const LONGEST_VARINT = 10;

export const EMPTY: Buffer = Buffer.alloc(0);

type Path = readonly number[];

/** A field spans `start` to `end`, and its value begins at `value`. */
interface Span {
  type: number;
  start: number;
  value: number;
  end: number;
}

/** Every occurrence of a string, bytes or message field. */
export function repeated(message: Buffer, number: number): Buffer[] {
  return spans(message, (other) => other === number)
    .filter((span) => span.type === DELIMITED)
    .map((span) => message.subarray(span.value, span.end));
}

export function bytesAt(message: Buffer, path: Path): Buffer | undefined {
  return path.reduce<Buffer | undefined>((outer, number) => outer && repeated(outer, number).at(-1), message);
}

export const stringAt = (message: Buffer, path: Path): string => bytesAt(message, path)?.toString() ?? '';

/** An int32, int64, enum or bool. Beyond 2^53 it is rounded. */
export function numberAt(message: Buffer, path: Path): number {
  const outer = bytesAt(message, path.slice(0, -1)) ?? EMPTY;
  const span = spans(outer, (number) => number === path.at(-1)).findLast(({ type }) => type === VARINT);
  if (!span) return 0;
  const value = outer.subarray(span.value, span.end).reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 0x7f), 0n);
  return Number(BigInt.asIntN(64, value));
}

/** A `map<string, string>`. */
export function mapAt(message: Buffer, number: number): Map<string, string> {
  return new Map(repeated(message, number).map((entry) => [stringAt(entry, [1]), stringAt(entry, [2])]));
}

/** Encodes one field. A message is its fields, concatenated. */
export function field(number: number, value: number | string | Buffer): Buffer {
  if (typeof value === 'number') return Buffer.from([...varint(number * 8 + VARINT), ...varint(value)]);
  const bytes = typeof value === 'string' ? Buffer.from(value) : value;
  return Buffer.concat([Buffer.from([...varint(number * 8 + DELIMITED), ...varint(bytes.length)]), bytes]);
}

/** Keeps every other field as it was. A path through a repeated message sets the field in each element. */
export function withField(message: Buffer, [number, ...rest]: Path, value: number | string): Buffer {
  if (number === undefined) throw new RangeError('The path of field numbers is empty');
  const others = spans(message, (other) => other !== number).map((span) => message.subarray(span.start, span.end));
  if (rest.length === 0) return Buffer.concat([...others, field(number, value)]);
  const inner = repeated(message, number);
  const changed = (inner.length > 0 ? inner : [EMPTY]).map((each) => field(number, withField(each, rest, value)));
  return Buffer.concat([...others, ...changed]);
}

/** A message that a proxy cannot read is still forwarded: it is for the two ends to judge. */
export function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

function spans(message: Buffer, isWanted: (number: number) => boolean): Span[] {
  const found: Span[] = [];
  let offset = 0;
  const readVarint = () => {
    for (let sum = 0, index = 0; index < LONGEST_VARINT; index++) {
      const byte = message[offset++];
      if (byte === undefined) break;
      sum += (byte & 0x7f) * 128 ** index;
      if (byte < 0x80) return sum;
    }
    throw new RangeError('Malformed protobuf: a number does not end');
  };
  while (offset < message.length) {
    const start = offset;
    const tag = readVarint();
    const type = tag % 8;
    const length = type === DELIMITED ? readVarint() : 0;
    const value = offset;
    if (type === VARINT) readVarint();
    else if (type === DELIMITED) offset += length;
    else if (type === FIXED_64) offset += 8;
    else if (type === FIXED_32) offset += 4;
    else throw new RangeError(`Malformed protobuf: wire type ${type}`);
    if (offset > message.length) throw new RangeError('Malformed protobuf: a field runs past the end');
    if (!isWanted(Math.floor(tag / 8))) continue;
    if (found.length === MOST_FIELDS) throw new RangeError(`A protobuf message has over ${MOST_FIELDS} fields`);
    found.push({ type, start, value, end: offset });
  }
  return found;
}

function varint(value: number): number[] {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}
