import { z } from 'zod';
import { KNOWN_ISSUES } from '../../suites/known-issues.ts';
import { UsageError } from '../errors.ts';
import { type KnownIssue, knownIssueSchema } from '../judging/judge/known-issue.ts';
import { INVARIANT_IDS } from '../judging/judge/results.ts';
import { waiverSchema, type Listed } from '../judging/judge/waiver.ts';
import { compareRuntimeVersions } from '../judging/kubernetes/runtime.ts';
import { MECHANISMS } from '../judging/mechanisms/all.ts';
import { nearest } from '../judging/nearest.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import { readEntries } from './entries.ts';
import type { Piped } from './user-file.ts';
import type { Located } from './yaml.ts';

const PROBLEMS_SHOWN = 10;
const MECHANISM_IDS = MECHANISMS.map(({ id }) => id);
const VERSION_FIELDS: PropertyKey[] = ['from', 'before', 'red', 'green'];
const FIELDS = [...Object.keys(knownIssueSchema.shape), ...VERSION_FIELDS.map(String), 'scenario', 'name'];
const WAIVER_FIELDS = Object.keys(waiverSchema.shape);

interface Problem {
  path: PropertyKey[];
  cause: string;
}

/** The user's lists, then the suite's own. The first entry that matches a violation is the one that is cited. */
export async function knownIssuesFor(files: { knownIssues?: string[]; pipedKnownIssues?: Piped }): Promise<Listed[]> {
  const entries: Located[] = [];
  for (const file of new Set(files.knownIssues)) entries.push(...(await readEntries(file, files.pipedKnownIssues)));
  const problems = entries.flatMap((entry) =>
    problemsOf(entry).map(({ path, cause }) =>
      plainLine([entry.placeOf(path), z.core.toDotPath(path), cause].filter(Boolean).join(': ')),
    ),
  );
  const more = problems.length > PROBLEMS_SHOWN ? [`and ${problems.length - PROBLEMS_SHOWN} more`] : [];
  if (problems.length > 0) throw new UsageError([...problems.slice(0, PROBLEMS_SHOWN), ...more].join('\n'));
  return [...entries.map(parse), ...KNOWN_ISSUES];
}

/** One that lacks its `waive` is still told what a waiver needs, and not what an issue does. */
const isMeantAsWaiver = ({ value }: Located): boolean =>
  typeof value === 'object' &&
  value !== null &&
  ('waive' in value || (!('mechanism' in value) && WAIVER_FIELDS.some((field) => field in value)));

const parse = (entry: Located): Listed =>
  isMeantAsWaiver(entry)
    ? { ...waiverSchema.parse(entry.value), place: entry.placeOf([]) }
    : knownIssueSchema.parse(entry.value);

function problemsOf(entry: Located): Problem[] {
  if (isMeantAsWaiver(entry)) {
    const { error } = waiverSchema.safeParse(entry.value, { reportInput: true });
    return error?.issues.flatMap((issue) => explain(issue, entry, WAIVER_FIELDS)) ?? [];
  }
  const { data, error } = knownIssueSchema.safeParse(entry.value, { reportInput: true });
  const { mechanism } = (entry.value ?? {}) as { mechanism?: unknown };
  const isUnknown = typeof mechanism === 'string' && !MECHANISM_IDS.includes(mechanism);
  return [
    ...(isUnknown ? [{ path: ['mechanism'], cause: unknown('mechanism', mechanism, MECHANISM_IDS) }] : []),
    ...(error?.issues.flatMap((issue) => explain(issue, entry, FIELDS)) ?? []),
    ...emptyRanges(['affects'], data?.affects),
    ...emptyRanges(['runtime', 'affects'], data?.runtime?.affects),
  ];
}

/** Kubernetes' versions compare as a runtime's do. */
const emptyRanges = (path: string[], ranges: KnownIssue['affects'] = []): Problem[] =>
  ranges.flatMap(({ from, before }, index) =>
    from && before && compareRuntimeVersions(from, before) >= 0
      ? [{ path: [...path, index], cause: `no release is both from ${from} and before ${before}` }]
      : [],
  );

function explain(issue: z.core.$ZodIssue, entry: Located, fields: string[]): Problem[] {
  const { path, input, message } = issue;
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => ({ path: [...path, key], cause: unknown('field', key, fields) }));
  if (path.length === 0)
    return [{ path, cause: 'expected an issue, with mechanism, upstream, invariants and affects, or a waiver' }];
  if (input === undefined) return [{ path, cause: 'is missing' }];
  if (typeof input === 'number' && path[0] !== 'labels' && VERSION_FIELDS.includes(path.at(-1)!)) {
    const typed = entry.sourceOf(path) ?? input;
    return [{ path, cause: `${typed} is read as a number, which cannot tell 1.30 from 1.3; write "${typed}"` }];
  }
  if ((path[0] === 'waive' || (path[0] === 'invariants' && path.length > 1)) && typeof input === 'string')
    return [{ path, cause: unknown('invariant', input, INVARIANT_IDS) }];
  return [{ path, cause: typeof input === 'string' ? `${message} ("${input}")` : message }];
}

const unknown = (what: string, typed: string, choices: readonly string[]): string =>
  `unknown ${what} "${typed}"; the nearest are ${nearest(typed, choices).join(', ')}`;
