// Each function throws an Error whose message is the cause alone. The reader adds the file and the line.
import { z } from 'zod';
import { type Event, eventSchema } from './events.ts';
import { type Header, headerSchema, HISTORY_FORMAT, NOT_A_HISTORY } from './header.ts';
import { nestsDeeper } from './nesting.ts';
import { MAX_NESTING } from './segments.ts';

/** Listing every problem of an array of millions takes gigabytes. */
export const FIRST_PROBLEM_ONLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** By kind, as one function for them all is too large for V8 to optimise. */
let validators: Map<unknown, z.ZodType<Event>> | undefined;

export function parseEvent(line: string): Event {
  validators ??= new Map(eventSchema.options.map((schema) => [schema.shape.kind.value, z.compile(schema)]));
  const value = parseJson(line, 'the line is not JSON');
  // Far quicker than a parse, which copies the event. The schema changes no value, and nothing reads an unknown field.
  const validator = validators.get((value as Partial<Event> | null)?.kind);
  if (validator && z.validate(validator, value)) return value as Event;
  const parsed = eventSchema.safeParse(value, FIRST_PROBLEM_ONLY);
  if (!parsed.success) throw new Error(`invalid event: ${firstProblem(parsed.error)}`);
  return parsed.data;
}

export function parseHeader(line: string): Header {
  const value = parseJson(line, NOT_A_HISTORY) as Partial<Header> | null;
  if (value?.history !== 'kube-teardown') throw new Error(NOT_A_HISTORY);
  // Before the schema, since a newer format may have another header.
  if (typeof value.format === 'number' && value.format > HISTORY_FORMAT)
    throw new Error(
      `the history has format ${value.format}, and this kube-teardown reads format ${HISTORY_FORMAT}; use a newer release`,
    );
  const parsed = headerSchema.safeParse(value);
  if (!parsed.success) throw new Error(`invalid header: ${firstProblem(parsed.error)}`);
  if (parsed.data.format !== HISTORY_FORMAT)
    throw new Error(`invalid header: there is no format ${parsed.data.format}`);
  return parsed.data;
}

function parseJson(line: string, otherwise: string): unknown {
  // A shorter line cannot nest that deep, which spares nearly every real one the scan.
  if (line.length > 2 * MAX_NESTING && nestsDeeper(line, MAX_NESTING))
    throw new Error(`the line nests deeper than the limit of ${MAX_NESTING} levels`);
  try {
    return JSON.parse(line);
  } catch {
    // The parser's own message quotes the input, which may hold escape sequences.
    throw new Error(otherwise);
  }
}

function firstProblem({ issues: [issue] }: z.ZodError) {
  const path = issue!.path.join('.');
  if (path === 'kind') return 'its kind is missing or unknown';
  return path ? `${path}: ${issue!.message}` : issue!.message;
}
