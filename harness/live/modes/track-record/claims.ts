import { z } from 'zod';
import { knownIssueSchema, type KnownIssue } from '../../../judging/judge/known-issue.ts';

/** One side of a proof: on this release, this scenario shows the issue's mechanism (red) or does not (green). */
export const claimSchema = z.object({
  issue: knownIssueSchema,
  scenario: z.string(),
  release: z.string().regex(/^1\.\d+(\.\d+)?$/),
  colour: z.enum(['red', 'green']),
});
export type Claim = z.infer<typeof claimSchema>;

export const claimsOf = (issues: readonly KnownIssue[]): Claim[] =>
  issues.flatMap((issue) =>
    (issue.proofs ?? []).flatMap(({ scenario, red, green }): Claim[] => [
      { issue, scenario, release: red, colour: 'red' },
      ...(green === undefined ? [] : [{ issue, scenario, release: green, colour: 'green' } as const]),
    ]),
  );
