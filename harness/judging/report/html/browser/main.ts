// The script of report.html, which the build bundles.
import { setUpChart } from './chart.ts';
import { all, one } from './dom.ts';
import { setUpEntries } from './entries.ts';
import { setUpFilter } from './filter.ts';
import { setUpLinks } from './links.ts';
import { setUpTimeline } from './timeline.ts';

/** What it unpacks is markup that was escaped like the rest of the page. */
async function setUpBody(body: HTMLElement) {
  if (body.dataset.gzip) {
    const bytes = Uint8Array.from(atob(body.dataset.gzip), (character) => character.charCodeAt(0));
    body.innerHTML = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
  }
  const faults = all(body, '.faults .entries li');
  for (const figure of all(body, '.chart')) setUpChart(figure, faults);
  for (const figure of all(body, '.timeline')) setUpTimeline(figure);
  for (const entries of all(body, '.entries')) setUpEntries(entries);
}

for (const result of all(document, '.result') as HTMLDetailsElement[]) {
  const setUp = () => void setUpBody(one(result, '.body'));
  if (result.open) setUp();
  else result.addEventListener('toggle', setUp, { once: true });
}
setUpLinks(setUpFilter());
