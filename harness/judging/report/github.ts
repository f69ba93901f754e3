import { gridsOf, outsideGrids } from '../grid/grid.ts';
import type { Result, Results } from '../judge/results.ts';
import { anythingRan, fails } from './exit-code.ts';
import { fenced, markdown, markdownTable } from './markdown.ts';
import { matrixOf, type Tally } from './matrix.ts';
import { plainLine } from './plain-text.ts';
import { caveatsOf, proofOf } from './proof.ts';
import { formatGrid, formatResult } from './terminal.ts';
import { NOTHING_RAN, notableOf, tallyOf, titleOf, worstFirst } from './wording.ts';

// GitHub drops a step's summary that is over 1 MiB.
const FINDINGS_BYTES = 700_000;

/** Markdown for $GITHUB_STEP_SUMMARY. */
export function jobSummary({ results, unusedWaivers }: Results): string {
  const grids = gridsOf(results);
  const ungridded = outsideGrids(results);
  const blocks = [
    `## kube-teardown: ${tallyOf(results)}`,
    proofOf(results),
    !anythingRan(results) && NOTHING_RAN,
    ungridded.length > 0 && table(ungridded),
    ...grids.map((grid) => fenced(formatGrid(grid, { colour: false }))),
    ...findings(worstFirst(notableOf(results, grids))),
    ...caveatsOf(results, unusedWaivers).flatMap(({ title, items }) => [
      `### ${title}`,
      items.map((item) => `- ${markdown(item)}`).join('\n'),
    ]),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** Workflow commands, a line each and worst first, since GitHub shows only the first ten of a level. */
export function annotations({ results }: Results, { strict }: { strict: boolean }): string[] {
  const notable = worstFirst(notableOf(results, gridsOf(results))).filter(({ verdict }) => verdict !== 'skipped');
  const commands = notable.map((result) => {
    const { verdict } = result;
    const level =
      fails(verdict, strict) || verdict === 'inconclusive' ? 'error' : verdict === 'known' ? 'warning' : 'notice';
    return command(level, `${verdict}: ${titleOf(result)}`, formatResult(result, { colour: false }));
  });
  return anythingRan(results) ? commands : [...commands, errorAnnotation(NOTHING_RAN)];
}

export const errorAnnotation = (message: string): string => command('error', 'kube-teardown', message);

function command(level: string, title: string, message: string) {
  const encode = (text: string, special: RegExp) => text.replace(special, (found) => encodeURIComponent(found));
  return `::${level} title=${encode(plainLine(title), /[%:,]/g)}::${encode(message, /[%\r\n]/g)}`;
}

function table(results: Result[]) {
  const { versions, rows } = matrixOf(results);
  const marked = ({ verdict, text }: Tally) => (verdict === 'violated' ? `**${text}**` : text);
  const body = rows.map(({ scenario, cells }) => [
    markdown(scenario),
    ...cells.map((cell) => cell.map(marked).join(', ')),
  ]);
  return markdownTable(['Scenario', ...versions.map(markdown)], body);
}

function findings(notable: Result[]) {
  const blocks: string[] = [];
  let bytes = 0;
  for (const result of notable) {
    const block = fenced(formatResult(result, { colour: false }));
    bytes += Buffer.byteLength(block);
    if (bytes > FINDINGS_BYTES) return [...blocks, `${notable.length - blocks.length} more are in report.html.`];
    blocks.push(block);
  }
  return blocks;
}
