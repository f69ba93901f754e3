import { cellOf, FAULTS, stepLabel } from '../../grid/cell.ts';
import type { Result } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import type { Evidence } from '../timeline/types.ts';
import { reasonsOf, worstViolationsOf } from '../wording.ts';
import { command, finding } from './finding.ts';
import type { Detail } from './fit.ts';
import { bullets, capped } from './items.ts';
import { proofSection } from './proved.ts';
import { timelineFigure } from './timeline.ts';
import { trendsSection } from './trends.ts';
import { workSection } from './work.ts';

/** Of the results that are not a scenario's. */
const PROMISES = new Map([
  ['soak', 'Every invariant holds under churn and faults'],
  ['watch', 'Every invariant holds while the command runs'],
  ['sweep', 'The sweep is not cut short. This says nothing of the cells that it did not run'],
  ['cluster', 'What belongs to no scenario breaks no invariant'],
]);

export function promiseOf({ title, scenario }: Result): string | undefined {
  const cell = cellOf(scenario);
  if (cell) return `Every invariant holds through this fault: ${stepLabel(cell.step)}, ${FAULTS[cell.fault]}`;
  if (scenario.startsWith('watch/')) return 'Every invariant holds in this part of the command';
  return title ?? PROMISES.get(scenario);
}

export function resultBody(result: Result, evidence: Evidence | undefined, detail: Detail): Markup {
  const { verdict, runtime, again } = result;
  const promise = promiseOf(result);
  const findings = worstViolationsOf(result).map((violation, index, all) => finding(violation, all[index - 1]));
  const reasons = verdict === 'passed' ? [] : reasonsOf(result);
  const proved = verdict !== 'skipped' && proofSection(result);
  const drawn = verdict !== 'skipped' && timelines(result, evidence, detail);
  return markup`
    <dl class="about">
      ${promise && markup`<dt>Promise</dt><dd class="promise">${promise}</dd>`}
      ${runtime && markup`<dt>Runtime</dt><dd>${runtime}</dd>`}
      ${again && markup`<dt>Again</dt><dd>${command(again)}</dd>`}
    </dl>
    ${reasons.length > 0 && markup`<section class="reasons"><h4>${verdict === 'skipped' ? 'Why it was skipped' : 'Left in doubt'}</h4>${bullets(reasons)}</section>`}
    ${findings.length > 0 && markup`<ul class="findings" aria-label="Findings">${capped(findings)}</ul>`}
    ${workSection(result, evidence)}
    ${evidence && trendsSection(result, evidence)}
    ${verdict === 'passed' ? [proved, drawn] : [drawn, proved]}`;
}

function timelines({ scenario, violations }: Result, evidence: Evidence | undefined, detail: Detail) {
  const lacking = (why: string) => markup`<p class="faint">There is no timeline: ${why}.</p>`;
  if (!evidence)
    return (scenario !== 'cluster' || violations.length > 0) && lacking('no history that was read holds this result');
  if (detail === 'none' || evidence.crowdedOut)
    return lacking('the page has no room for it. The history has all its events');
  if (evidence.timelines.length === 0) return lacking('a run of this length is drawn only around its violations');
  return evidence.timelines.map((timeline) => timelineFigure(timeline, detail === 'whole'));
}
