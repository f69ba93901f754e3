// The fields of a YAML file that is read as typed, where the field decides what a word means.
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { nearest } from '../judging/nearest.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import type { Located } from './yaml.ts';

export const text = z.string();
export const textByName = z.record(
  text,
  text.nullable().transform((value) => value ?? ''),
);
export const boolean = z.stringbool({ truthy: ['true', 'yes', 'y', 'on'], falsy: ['false', 'no', 'n', 'off'] });

/** Text that `convert` reads. What that throws is the field's problem. */
export const converted = <Value>(convert: (typed: string) => Value) =>
  text.transform((typed, context) => {
    try {
      return convert(typed);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
      return z.NEVER;
    }
  });

export function checked<Value>(schema: z.ZodType<Value>, document: Located): Value {
  const { data, error } = schema.safeParse(document.value);
  if (!error) return data;
  const problems = error.issues.map((issue) => {
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    return plainLine(`${document.placeOf(path)}: ${path.join('.')}: ${issue.message}`);
  });
  throw new UsageError(problems.join('\n'));
}

export function leftOutIfNull<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}

/** A key with nothing after it is one that was left out. */
export function mapping<Optional extends Record<string, z.ZodType>, Required extends z.ZodRawShape = {}>(
  optional: Optional,
  required = {} as Required,
) {
  const fields = Object.entries(optional).map(([name, schema]) => [name, leftOutIfNull(schema)]);
  const shape = {
    ...(Object.fromEntries(fields) as { [Name in keyof Optional]: z.ZodOptional<Optional[Name]> }),
    ...required,
  };
  const suggest = (key = '') => `unknown field; the nearest is ${nearest(key, Object.keys(shape), 1).join()}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? suggest(issue.keys[0]) : undefined),
  });
}
