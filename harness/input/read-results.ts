import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { nestsDeeper } from '../history/nesting.ts';
import { FIRST_PROBLEM_ONLY } from '../history/parse-line.ts';
import {
  CLASSES,
  INVARIANT_IDS,
  type Results,
  RESULTS_FORMAT,
  type Verdict,
  verdictOf,
  VERDICTS,
} from '../judging/judge/results.ts';
import { statRegularFile } from '../history/regular-file.ts';
import { plainLine } from '../judging/report/plain-text.ts';

const MAX_NESTING = 100;
/** A result with several findings takes some tens of kilobytes. */
const MAX_BYTES = 256 * 1024 * 1024;

const strings = z.array(z.string()).default([]);
const seconds = z.number().min(-1e9).max(1e9);
const count = z.int().nonnegative();
const start = z.string().refine((text) => text === '' || !Number.isNaN(Date.parse(text)), 'is not a date and time');

// Fields beyond those that every results.json has are given defaults, and unknown ones are kept.
const violation = z.looseObject({
  invariant: z.enum(INVARIANT_IDS),
  clause: z.string().optional(),
  class: z.enum(CLASSES),
  reason: z.string().optional(),
  mechanism: z.string().optional(),
  upstream: z.string().optional(),
  blame: z.looseObject({ side: z.enum(['driver', 'kubernetes']), driver: z.string() }).optional(),
  objects: strings,
  at: z.iso.datetime({ offset: true }),
  message: z.string(),
  timeline: z.array(z.looseObject({ seconds, where: z.string(), text: z.string() })).default([]),
  count: z.number().default(1),
  again: z.string().optional(),
});

const excused = z.looseObject({
  invariant: z.enum(INVARIANT_IDS),
  objects: strings,
  condition: z.string(),
  seconds: seconds.nonnegative(),
  count: count.positive().optional(),
});

const result = z.looseObject({
  scenario: z.string(),
  title: z.string().optional(),
  kubernetes: z.string(),
  runtime: z.string(),
  attempt: z.number(),
  verdict: z.enum(VERDICTS),
  reason: z.string(),
  run: z.string().default(''),
  startedAt: start.default(''),
  seconds,
  checked: z.record(z.string(), count).optional(),
  judged: z.looseObject({ pods: count, volumes: count }).optional(),
  excused: z.array(excused).optional(),
  unchecked: strings,
  undecided: strings,
  pods: z.looseObject({ seen: z.number(), undecided: z.number() }).optional(),
  soak: z
    .looseObject({
      observedSeconds: seconds,
      clusterAgeSeconds: seconds,
      clusters: z.number(),
      resumes: z.number(),
      lifecycles: z.number(),
      faults: z.number(),
    })
    .optional(),
  cells: z.array(z.string()).optional(),
  states: z.array(z.string()).optional(),
  witnesses: z.array(z.looseObject({ what: z.string(), seen: z.boolean() })).default([]),
  violations: z.array(violation),
  again: z.string().default(''),
});

const resultsSchema = z.looseObject({
  format: z.literal(RESULTS_FORMAT),
  tool: z.string(),
  results: z.array(result.superRefine(checkVerdict)),
  unusedWaivers: z.array(z.string()).optional(),
});

/** Reads the results.json of an output folder. */
export async function readResults(folder: string): Promise<Results> {
  const path = join(folder, 'results.json');
  const value = parseJson(path, await readText(folder, path));
  const format = (value as { format?: unknown } | null)?.format;
  if (typeof format !== 'number') throw new UsageError(`${path} is not kube-teardown's: it has no format number`);
  if (format > RESULTS_FORMAT)
    throw new UsageError(
      `${path} has format ${format}, and this kube-teardown reads format ${RESULTS_FORMAT}; use a newer release`,
    );
  const { data, error } = resultsSchema.safeParse(value, FIRST_PROBLEM_ONLY);
  if (data) return data;
  const { path: field, message } = error.issues[0]!;
  throw new UsageError(`${path} is not valid: ${z.core.toDotPath(field)}: ${message}`);
}

/** The exit code follows from the verdict alone, so that must be no milder than what stands beside it. */
function checkVerdict({ verdict, violations, witnesses }: z.infer<typeof result>, context: z.RefinementCtx) {
  const due: Verdict[] = [
    ...violations.map(verdictOf),
    ...witnesses.flatMap(({ seen }) => (seen ? [] : 'inconclusive')),
  ];
  const gravest = VERDICTS.find((each) => each === verdict || due.includes(each));
  if (gravest !== verdict)
    context.addIssue({
      code: 'custom',
      path: ['verdict'],
      message: `is ${verdict}, but its violations and witnesses make it ${gravest}`,
    });
}

async function readText(folder: string, path: string) {
  try {
    const { size } = await statRegularFile(path);
    if (size > MAX_BYTES) throw new Error(`it is larger than the limit of ${MAX_BYTES} bytes`);
    return legacyHookDecode(await readFile(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new UsageError(`There is no results.json in ${folder}; name a run's output folder`);
    if (code === 'ENOTDIR') throw new UsageError(`${folder} is not a folder; name a run's output folder`);
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

function parseJson(path: string, text: string): unknown {
  if (text.trim() === '') throw new UsageError(`${path} is empty`);
  // Unknown fields are written out again, and JSON.stringify recurses.
  if (nestsDeeper(text, MAX_NESTING))
    throw new UsageError(`${path} nests deeper than the limit of ${MAX_NESTING} levels`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${path} is not JSON: ${plainLine(messageOf(error))}`);
  }
}
