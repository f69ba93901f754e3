import type { Results } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import type { Outcome } from '../outcome.ts';
import { caveatsOf, proofOf } from '../proof.ts';
import { byNumber } from '../wording.ts';
import { bullets } from './items.ts';

const MAX_RELEASES = 4;

/** What was run, how it came out, and what qualifies that. */
export function header({ tool, results, unusedWaivers }: Results, outcome: Outcome, strict: boolean): Markup {
  const releases = [...new Set(results.map(({ kubernetes }) => kubernetes).filter(Boolean))].sort(byNumber);
  const started = Math.min(...results.flatMap(({ startedAt }) => (startedAt ? Date.parse(startedAt) : [])));
  const facts = [
    releases.length > MAX_RELEASES
      ? `${releases.length} releases of Kubernetes, ${releases[0]} to ${releases.at(-1)}`
      : releases.length > 0 && `Kubernetes ${releases.join(', ')}`,
    Number.isFinite(started) && `${new Date(started).toISOString().slice(0, 16).replace('T', ' ')} UTC`,
  ];
  const proof = proofOf(results);
  const caveats = caveatsOf(results, unusedWaivers).map(
    ({ title, items }) =>
      markup`<details class="caveat"${items === unusedWaivers && markup` open`}><summary>${title}</summary>${bullets(items)}</details>`,
  );
  return markup`<header>
    <p class="masthead">
      <span><b>kube-teardown</b> <span class="faint">${tool} · pod termination and volume safety</span></span>
      <span class="faint">${facts.filter(Boolean).join(' · ')}</span>
    </p>
    <section class="card outcome ${outcome.tone}">
      <div class="headline"><h1>${outcome.headline}</h1> <code class="exit">exit code ${outcome.code}${strict && ', with --strict'}</code></div>
      ${bullets(outcome.reasons)}
      ${(proof !== undefined || caveats.length > 0) && markup`<footer>${proof && markup`<p class="proof">${proof}</p>`}${caveats}</footer>`}
    </section>
  </header>`;
}
