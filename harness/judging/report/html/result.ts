import type { Result, Violation } from '../../judge/results.ts';
import { plainLines, webLink } from '../plain-text.ts';
import { excuseOf, proofOf } from '../proof.ts';
import type { Evidence } from '../timeline/types.ts';
import { extentOf, offset, reasonsOf, shortNode, titleOf, worstViolationsOf } from '../wording.ts';
import { trendsSection } from './charts.ts';
import { type Markup, markup } from '../markup.ts';
import { timelineFigure } from './timeline.ts';

const MAX_LISTED = 100;
const MAX_STEPS = 40;

export function resultSection(
  result: Result,
  evidence: Evidence | undefined,
  { id, open }: { id: string; open: boolean },
): Markup {
  const { verdict, runtime, witnesses, again } = result;
  const violations = worstViolationsOf(result);
  const seen = witnesses.map(
    ({ what, seen }) =>
      markup`<li><span class="${seen ? 'passed' : 'inconclusive'}">${seen ? '✓ seen' : '✗ never seen'}</span> ${what}</li>`,
  );
  const reasons = (verdict === 'passed' ? result.undecided : reasonsOf(result)).map(
    (text) => markup`<p class="reason">${plainLines(text).map((line) => markup`${line}<br>`)}</p>`,
  );
  const expectsTimeline = verdict !== 'skipped' && (result.scenario !== 'cluster' || violations.length > 0);
  return markup`<details class="card result" id="${id}"${open && markup` open`}>
    <summary>
      <span class="badge ${verdict}">${verdict}</span> <h3>${titleOf(result)}</h3> 
      <span class="faint">${[runtime, extentOf(result)].filter(Boolean).join(' · ')}</span>
    </summary>
    <div class="body">
      ${capped(reasons, MAX_LISTED)}
      ${capped(violations.map(finding), MAX_LISTED)}
      ${seen.length > 0 && markup`<ul class="witnesses" aria-label="Witnesses">${capped(seen, MAX_LISTED)}</ul>`}
      ${verdict !== 'skipped' && proofSection(result)}
      ${again && markup`<p class="again"><span class="faint">Again</span> <code>${again}</code></p>`}
      ${evidence?.trends && trendsSection(evidence.trends)}
      ${evidence?.timelines.map(timelineFigure)}
      ${!evidence && expectsTimeline && markup`<p class="faint">There is no timeline: no history that was read holds this result.</p>`}
    </div>
  </details>`;
}

function proofSection(result: Result) {
  const proof = proofOf([result]);
  const checked = Object.entries(result.checked ?? {}).map(
    ([invariant, count]) => markup`<li><code>${invariant}</code> <b>${count}</b></li>`,
  );
  const excused = (result.excused ?? []).map((each) => markup`<p class="faint">Excused: ${excuseOf(each)}</p>`);
  return (
    proof &&
    markup`<section class="proof">
      <p>${proof}</p>
      <ul class="checked faint" aria-label="Objects that each invariant judged">${checked}</ul>
      ${capped(excused, MAX_LISTED)}
    </section>`
  );
}

function finding(violation: Violation) {
  const { invariant, message, mechanism, upstream, objects, count, timeline } = violation;
  const link = webLink(upstream);
  const steps = timeline
    .slice(-MAX_STEPS)
    .map(
      ({ seconds, where, text }) =>
        markup`<tr><td>${offset(seconds)}</td><td>${shortNode(where)}</td><td>${text}</td></tr>`,
    );
  const facts = [violation.class, violation.clause, count > 1 && `${count} times`, mechanism, objects.join(', ')]
    .filter(Boolean)
    .join(' · ');
  return markup`<article class="finding ${violation.class}">
    <h4><code>${invariant}</code> ${message}</h4>
    ${violation.reason && markup`<p>Waived: ${violation.reason}</p>`}
    ${steps.length > 0 && markup`<table class="steps">${steps}</table>`}
    <p class="faint">${facts}${upstream && markup` · ${link ? markup`<a href="${link}" rel="noreferrer">${upstream}</a>` : upstream}`}</p>
    ${violation.again && markup`<p class="again"><span class="faint">Replay</span> <code>${violation.again}</code></p>`}
  </article>`;
}

function capped(items: Markup[], limit: number) {
  if (items.length <= limit) return items;
  return [...items.slice(0, limit), markup`<p class="faint">${items.length - limit} more are in results.json.</p>`];
}
