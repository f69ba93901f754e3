// Every result on a line that gives its reason, and the controls that narrow them down.
import { type Result, type Verdict, VERDICTS } from '../../judge/results.ts';
import { fails, NO_PROOF } from '../exit-code.ts';
import { type Markup, markup } from '../markup.ts';
import { MEANINGS } from '../outcome.ts';
import type { Evidence } from '../timeline/types.ts';
import { blameLine, byNumber, duration, worstFirst } from '../wording.ts';
import type { Anchors } from './anchors.ts';
import { fitted } from './fit.ts';
import { promiseOf, resultBody } from './result-body.ts';

const MAX_REASON = 400;

/** What fails the run comes first. */
const inOrder = (strict: boolean) => VERDICTS.toSorted((a, b) => Number(fails(b, strict)) - Number(fails(a, strict)));

const exitCodeFor = (verdict: Verdict, strict: boolean) =>
  fails(verdict, strict) ? 1 : verdict === 'inconclusive' ? NO_PROOF : 0;

export function filters(results: Result[], strict: boolean): Markup {
  const buttons = inOrder(strict).map((verdict) => {
    const count = results.filter((result) => result.verdict === verdict).length;
    return markup`<button class="card ${verdict}" data-verdict="${verdict}" aria-pressed="false"${count === 0 && markup` disabled`}>
      <span class="count"><b>${count}</b> ${verdict}</span> <small>${MEANINGS[verdict]}</small> <code>exit ${exitCodeFor(verdict, strict)}</code>
    </button>`;
  });
  return markup`<search>
    <div class="verdicts" role="group" aria-label="Filter by verdict">${buttons}</div>
    <p class="search"${results.length < 2 && markup` hidden`}>
      <input type="search" placeholder="Search names, reasons and objects" aria-label="Search the results" aria-keyshortcuts="/">
      <output class="faint"></output>
    </p>
  </search>`;
}

/** The verdicts that decide the exit code are `urgent`. */
export function resultLists(
  results: Result[],
  evidence: Map<Result, Evidence>,
  anchors: Anchors,
  strict: boolean,
): { urgent: Markup; rest: Markup } {
  const bodies = fitted(worstFirst(results), (result, detail) => resultBody(result, evidence.get(result), detail));
  // Earlier releases linked to a result by this.
  const positions = new Map(worstFirst(results).map((result, index) => [result, index + 1]));
  // A watch's marks stay in the order of its command.
  const nameOf = ({ scenario }: Result) => scenario.replace(/^watch\/.*/, 'watch');
  const sorted = results.toSorted((a, b) => byNumber(nameOf(a), nameOf(b)) || byNumber(a.kubernetes, b.kubernetes));

  const item = (result: Result) => markup`
    <details class="result" id="${anchors.get(result)}" data-position="${positions.get(result)}" data-words="${wordsOf(result)}"${(results.length === 1 || result.soak !== undefined) && markup` open`}>
      ${summary(result)}${bodies.get(result)}
    </details>`;
  const group = (verdict: Verdict) => {
    const own = sorted.filter((result) => result.verdict === verdict);
    return (
      own.length > 0 &&
      markup`<section class="group" data-verdict="${verdict}"><h2>${verdict} <span class="faint">${own.length}</span></h2><div class="card">${own.map(item)}</div></section>`
    );
  };
  const urgent = inOrder(strict).filter((verdict) => exitCodeFor(verdict, strict) !== 0);
  return { urgent: markup`${urgent.map(group)}`, rest: markup`${inOrder(strict).slice(urgent.length).map(group)}` };
}

function summary(result: Result) {
  const { verdict, scenario, kubernetes, attempt, seconds, reason, violations } = result;
  const sides = new Set(violations.flatMap(({ blame }) => blame?.side ?? []));
  const blamed = [sides.has('driver') && 'driver at fault', sides.has('kubernetes') && 'Kubernetes at fault'];
  const waived = violations.some((violation) => violation.class === 'waived') && 'waived';
  const facts = [
    ...blamed,
    waived,
    kubernetes,
    attempt > 1 && `attempt ${attempt}`,
    verdict !== 'skipped' && duration(seconds),
  ];
  const why = verdict === 'passed' ? (promiseOf(result) ?? reason) : reason;
  return markup`<summary>
    <span class="badge ${verdict}">${verdict}</span> <h3>${scenario}</h3> 
    <span class="facts faint">${facts.filter(Boolean).join(' · ')}</span> 
    <span class="why">${why.split('\n')[0]!.slice(0, MAX_REASON)}</span>
  </summary>`;
}

/** What a search finds beyond the summary. */
function wordsOf({ title, violations, undecided }: Result) {
  const found = violations.flatMap((violation) => {
    const { invariant, clause, mechanism, upstream, reason, message, objects } = violation;
    return [violation.class, invariant, clause, mechanism, upstream, reason, message, blameLine(violation), ...objects];
  });
  return [...new Set([title, ...found, ...undecided].join(' ').split(/\s+/))].join(' ');
}
