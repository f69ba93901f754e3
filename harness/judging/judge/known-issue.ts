import { z } from 'zod';
import { compareRuntimeVersions, RUNTIME_NAMES, type RuntimeVersion } from '../kubernetes/runtime.ts';
import { compareVersions } from '../kubernetes/version.ts';
import { INVARIANT_IDS } from './results.ts';

const version = z.string().regex(/^v?1\.\d+(\.\d+)?$/, 'Expected a version such as "1.34" or "1.34.3"');
const runtimeVersion = z.string().regex(/^v?\d+\.\d+(\.\d+)?$/, 'Expected a version such as "2.1" or "2.1.9"');
const ranges = (end: z.ZodString) => z.array(z.strictObject({ from: end.optional(), before: end.optional() })).min(1);

/** Stands in place of the link, for a bug that was searched for upstream in vain. */
export const UNREPORTED = 'no upstream report found';

export const knownIssueSchema = z.strictObject({
  /** The cause, as the checker names it. An issue is never matched by the scenario that showed it. */
  mechanism: z.string(),
  title: z.string().optional(),
  upstream: z.url().or(z.literal(UNREPORTED)),
  /** Kubernetes documents this behaviour. */
  byDesign: z.boolean().optional(),
  invariants: z.array(z.enum(INVARIANT_IDS)).min(1),
  /** Each range includes `from` and stops short of `before`. Without either it is open at that end. */
  affects: ranges(version),
  /** It needs this container runtime too: in any version, or in these. */
  runtime: z.strictObject({ name: z.enum(RUNTIME_NAMES), affects: ranges(runtimeVersion).optional() }).optional(),
  /** Whose version counts: the kubelet of the node at fault, unless this says otherwise. */
  component: z.enum(['kubelet', 'control-plane']).optional(),
  /** The scenarios that show it, each with a release that has it and, if there is one, a release that does not. */
  proofs: z.array(z.strictObject({ scenario: z.string(), red: version, green: version.optional() })).optional(),
});

export type KnownIssue = z.infer<typeof knownIssueSchema>;

export const affects = (issue: KnownIssue, release: string): boolean =>
  isWithin(issue.affects, release, compareVersions);

/** A runtime that does not say its version is in no range that has an end. */
export const affectsRuntime = ({ runtime }: KnownIssue, { name, version }: RuntimeVersion): boolean =>
  !runtime || (runtime.name === name && isWithin(runtime.affects ?? [{}], version, compareRuntimeVersions));

const isWithin = (spans: KnownIssue['affects'], version: string | undefined, compare: typeof compareVersions) =>
  spans.some(
    ({ from, before }) =>
      (from === undefined || (version !== undefined && compare(version, from) >= 0)) &&
      (before === undefined || (version !== undefined && compare(version, before) < 0)),
  );
