import type { KnownIssue } from '../../../judging/judge/known-issue.ts';

/** One side of a proof: on this release, this scenario shows the issue's mechanism (red) or does not (green). */
export interface Claim {
  issue: KnownIssue;
  scenario: string;
  release: string;
  colour: 'red' | 'green';
}

export const claimsOf = (issues: readonly KnownIssue[]): Claim[] =>
  issues.flatMap((issue) =>
    (issue.proofs ?? []).flatMap(({ scenario, red, green }): Claim[] => [
      { issue, scenario, release: red, colour: 'red' },
      ...(green === undefined ? [] : [{ issue, scenario, release: green, colour: 'green' } as const]),
    ]),
  );
