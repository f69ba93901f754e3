import { z } from 'zod';
import { compareVersions } from '../kubernetes/version.ts';
import { INVARIANT_IDS } from './results.ts';

const version = z.string().regex(/^v?1\.\d+(\.\d+)?$/, 'Expected a version such as "1.34" or "1.34.3"');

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
  affects: z.array(z.strictObject({ from: version.optional(), before: version.optional() })).min(1),
  /** Whose version counts: the kubelet of the node at fault, unless this says otherwise. */
  component: z.enum(['kubelet', 'control-plane']).optional(),
  /** The scenarios that show it, each with a release that has it and, if there is one, a release that does not. */
  proofs: z.array(z.strictObject({ scenario: z.string(), red: version, green: version.optional() })).optional(),
});

export type KnownIssue = z.infer<typeof knownIssueSchema>;

export const affects = (issue: KnownIssue, release: string): boolean =>
  issue.affects.some(
    ({ from, before }) =>
      (from === undefined || compareVersions(release, from) >= 0) &&
      (before === undefined || compareVersions(release, before) < 0),
  );
