// What one result proved: the states that it reached, the invariants that judged it, and what escaped them.
import { INVARIANTS } from '../../invariants/all.ts';
import { INVARIANT_IDS, type InvariantId, type Result } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import { excuseOf, proofOf } from '../proof.ts';
import { counted } from '../wording.ts';
import { bullets, capped } from './items.ts';

export function proofSection(result: Result): Markup {
  const { verdict, unchecked, excused, undecided, pods } = result;
  const list = (title: string, note: string, items: string[]) =>
    markup`<section><h4>${title}</h4>${items.length > 0 ? [markup`<p class="faint">${note}</p>`, bullets(items)] : markup`<p class="faint">Nothing.</p>`}</section>`;
  const doubts = `${pods ? `${pods.undecided} of ${pods.seen} pods, which is` : 'These are'} too few to change the verdict.`;
  return markup`<section class="proof">
    <div>
      ${witnesses(result)}
      ${list('Not checked', 'These could not be observed.', unchecked)}
      ${excused && list('Excused', 'These deadlines were suspended, and would otherwise have been missed.', excused.map(excuseOf))}
      ${verdict === 'passed' && undecided.length > 0 && markup`<details><summary><h4>Undecided</h4> <span class="faint">${doubts}</span></summary>${bullets(undecided)}</details>`}
    </div>
    ${invariants(result)}
  </section>`;
}

function witnesses({ witnesses: all }: Result) {
  const distinct = new Map<string, { what: string; seen: boolean; times: number }>();
  for (const { what, seen } of all)
    distinct.set(seen + what, { what, seen, times: (distinct.get(seen + what)?.times ?? 0) + 1 });
  const items = [...distinct.values()].map(
    ({ what, seen, times }) =>
      markup`<li><span class="${seen ? 'passed' : 'inconclusive'}">${seen ? '✓ seen' : '✗ never seen'}</span> <span>${what}${times > 1 && markup` <span class="faint">${times} times</span>`}</span></li>`,
  );
  return (
    items.length > 0 &&
    markup`<section><h4>Witnesses</h4><p class="faint">The states that it had to reach to prove anything.</p><ul class="witnesses">${capped(items)}</ul></section>`
  );
}

function invariants(result: Result) {
  const { checked, violations } = result;
  if (!checked)
    return markup`<section><h4>Invariants</h4><p class="faint">The release that wrote this result did not count what it judged. <code>kube-teardown check</code> counts it from the history.</p></section>`;
  const isBroken = (id: InvariantId) => violations.some(({ invariant }) => invariant === id);
  const judged = INVARIANT_IDS.filter((id) => checked[id] || isBroken(id));
  const idle = INVARIANT_IDS.filter((id) => !judged.includes(id));
  const rows = judged
    .toSorted((a, b) => Number(isBroken(b)) - Number(isBroken(a)))
    .map((id) => {
      const [tone, state] = isBroken(id) ? ['violated', '✗ broken'] : unbroken(id, result);
      return markup`<tr><td class="${tone}">${state}</td><th scope="row"><code>${id}</code> <span>${INVARIANTS[id].promise}</span></th><td>${checked[id]?.toLocaleString('en') ?? '–'}</td></tr>`;
    });
  return markup`<section>
    <h4>Invariants</h4>
    <p class="faint sentence">${proofOf([result])}</p>
    ${rows.length > 0 && markup`<table class="checked"><thead><tr><td></td><th scope="col">Invariant, and its promise</th><th scope="col">Objects</th></tr></thead><tbody>${rows}</tbody></table>`}
    ${idle.length > 0 && markup`<details class="faint"><summary>${counted(idle.length, 'invariant')} had nothing to judge</summary>${idle.join(', ')}</details>`}
  </section>`;
}

/** An inconclusive result does not show that any invariant held. */
function unbroken(id: InvariantId, { verdict, undecided, unchecked }: Result) {
  const concerns = (text: string) => text.startsWith(`${id}:`);
  if (verdict !== 'passed' && undecided.some(concerns)) return ['inconclusive', '? in doubt'];
  if (verdict === 'inconclusive') return ['skipped', 'not broken'];
  return ['passed', [...undecided, ...unchecked].some(concerns) ? '✓ in part' : '✓ held'];
}
