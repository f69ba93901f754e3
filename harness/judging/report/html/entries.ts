import { type Markup, markup } from '../markup.ts';
import type { Entry } from '../timeline/types.ts';
import { offset, shortNode } from '../wording.ts';

/** Lines in order of time, with a filter. Their times are since the result began. */
export function entryList(
  entries: Entry[],
  { label, digits, controls }: { label: string; digits: number; controls?: Markup },
): Markup {
  const lines = entries
    .toSorted((a, b) => a.t - b.t)
    .map(
      ({ t, node, kind, text }) =>
        markup`<li data-t="${Math.round(t)}" data-kind="${kind}"><i>${offset(t / 1000, digits)}</i> <i>${shortNode(node ?? '')}</i> <i>${kind}</i> <span>${text}</span></li>`,
    );
  return markup`<div class="entries">
    <p class="filters"><input type="search" placeholder="Filter" aria-label="Filter the ${label}"> ${controls}</p>
    <ol tabindex="0" aria-label="The ${label}">${lines}</ol>
  </div>`;
}
