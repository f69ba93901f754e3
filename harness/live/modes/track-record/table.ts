import { markdownTable, upstreamLink } from '../../../judging/report/markdown.ts';
import type { ClaimOutcome } from './outcome.ts';

/** One Markdown row for each proof. It reads well enough in a terminal too. */
export function trackRecordTable(outcomes: ClaimOutcome[]): string {
  const proofs = outcomes.filter(
    (outcome, index) => outcomes.findIndex((other) => isSameProof(other, outcome)) === index,
  );
  const rows = proofs.map((proof) => {
    const side = (colour: string) => outcomes.find((each) => isSameProof(each, proof) && each.colour === colour);
    const { mechanism, upstream, byDesign } = proof.issue;
    const hasGreen = proof.issue.proofs?.some(({ scenario, green }) => scenario === proof.scenario && green);
    const green = hasGreen ? cell(side('green')) : byDesign ? 'by design' : 'none yet';
    return [`\`${proof.scenario}\``, `\`${mechanism}\``, upstreamLink(upstream), cell(side('red')), green];
  });
  return markdownTable(['Scenario', 'Mechanism', 'Upstream', 'Red', 'Green'], rows);
}

const isSameProof = (a: ClaimOutcome, b: ClaimOutcome): boolean => a.issue === b.issue && a.scenario === b.scenario;

function cell(outcome: ClaimOutcome | undefined): string {
  if (!outcome) return 'not run';
  const { release, status, hits, attempts } = outcome;
  if (status === 'skipped') return `${release}: skipped`;
  return `${release}: ${hits} of ${attempts}${status === 'holds' ? '' : ` (${status})`}`;
}
