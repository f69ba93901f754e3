import type { Violation } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import { webLink } from '../plain-text.ts';
import { blameLine, offset, shortNode } from '../wording.ts';

const MAX_STEPS = 40;

export const command = (text: string): Markup => markup`<code class="command">${text}</code>`;

/** One cause often breaks several promises, so steps that the finding above has told start folded. */
export function finding(violation: Violation, above: Violation | undefined): Markup {
  const { invariant, clause, message, mechanism, upstream, objects, count, timeline, reason, again, others } =
    violation;
  const link = webLink(upstream);
  const steps = timeline
    .slice(-MAX_STEPS)
    .map(
      ({ seconds, where, text }) =>
        markup`<tr><td>${offset(seconds)}</td><td>${shortNode(where)}</td><td>${text}</td></tr>`,
    );
  const isTold = timeline.every((step) =>
    above?.timeline.some(({ seconds, text }) => seconds === step.seconds && text === step.text),
  );
  const table = markup`<table class="steps">${steps}</table>`;
  const facts = Object.entries({
    'At fault': blameLine(violation),
    Waived: reason,
    Mechanism: mechanism && markup`<code>${mechanism}</code>`,
    Upstream: link ? markup`<a href="${link}" rel="noreferrer">${upstream}</a>` : upstream,
    Objects: objects.join(', '),
    Also: others?.map((other) => markup`<div>${other}</div>`),
    Replay: again && command(again),
  });
  return markup`<li class="finding ${violation.class}">
    <p><span class="badge">${violation.class}</span> <code class="invariant">${invariant}</code> <span class="faint">${[clause, count > 1 && `${count} times`].filter(Boolean).join(' · ')}</span></p>
    <h4>${message}</h4>
    ${steps.length > 0 && (isTold ? markup`<details><summary class="faint">Its steps are among those above</summary>${table}</details>` : table)}
    <dl class="about">${facts.map(([term, value]) => value && markup`<dt>${term}</dt><dd>${value}</dd>`)}</dl>
  </li>`;
}
