import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { pageScriptBundle } from '../../../package.ts';
import { type Grid, outsideGrids } from '../../grid/grid.ts';
import type { Result, Results } from '../../judge/results.ts';
import { anythingRan } from '../exit-code.ts';
import { matrixOf } from '../matrix.ts';
import { caveatsOf, proofOf } from '../proof.ts';
import type { Evidence } from '../timeline/types.ts';
import { countsOf, NOTHING_RAN, tallyOf, worstFirst } from '../wording.ts';
import { gridSection } from './grid.ts';
import { Markup, markup } from '../markup.ts';
import { resultSection } from './result.ts';
import { STYLE } from './style.ts';

/** Sections that start open. Each costs layout time. */
const MAX_OPEN = 8;

/** The whole of report.html. It loads nothing, and without its script it lacks only zooming and filtering. */
export function page(
  { tool, results, unusedWaivers }: Results,
  grids: Grid[],
  evidence: Map<Result, Evidence>,
  problems: string[],
): string {
  const script = readFileSync(pageScriptBundle, 'utf8');
  const digest = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${digest}'`;
  const ordered = worstFirst(results);
  const anchors = new Map(ordered.map((result, index) => [result, `result-${index + 1}`]));
  const counts = countsOf(results);
  const ungridded = outsideGrids(results);
  const proof = proofOf(results);
  const started = results
    .map(({ startedAt }) => startedAt)
    .filter(Boolean)
    .sort()[0];
  const sections = ordered.map((result, index) => {
    const open =
      results.length === 1 || (index < MAX_OPEN && result.verdict !== 'passed' && result.verdict !== 'skipped');
    return resultSection(result, evidence.get(result), { id: anchors.get(result)!, open });
  });
  return markup`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="icon" href="data:,">
      <title>kube-teardown: ${tallyOf(results)}</title>
      <style>${new Markup(STYLE)}</style>
    </head>
    <body>
      <header>
        <h1>kube-teardown</h1>
        <p class="faint">Pod termination and volume safety · version ${tool}${started && ` · ${started.slice(0, 16).replace('T', ' ')} UTC`}</p>
        <ul class="counts">${counts.map(({ verdict, count }) => markup`<li class="${verdict}"><b>${count}</b> ${verdict}</li>`)}</ul>
        ${proof && markup`<p class="proof">${proof}</p>`}
      </header>
      <main>
        ${[...(anythingRan(results) ? [] : [NOTHING_RAN]), ...problems].map((text) => markup`<p class="notice">${text}</p>`)}
        ${ungridded.length > 0 && table(ungridded, anchors)}
        ${grids.map((grid) => gridSection(grid, anchors))}
        ${caveatsOf(results, unusedWaivers).map(({ title, items }) => markup`<h2>${title}</h2><ul>${items.map((item) => markup`<li>${item}</li>`)}</ul>`)}
        ${results.length > 0 && markup`<h2>Results</h2>`}
        ${sections}
      </main>
      <script>${new Markup(script)}</script>
    </body>
    </html>`.text;
}

function table(results: Result[], anchors: Map<Result, string>) {
  const { versions, rows } = matrixOf(results);
  const body = rows.map(({ scenario, cells }) => {
    const links = cells.map((cell) =>
      cell.map(
        ({ verdict, text, first }) => markup`<a class="badge ${verdict}" href="#${anchors.get(first)}">${text}</a> `,
      ),
    );
    return markup`<tr><th scope="row">${scenario}</th>${links.map((cell) => markup`<td>${cell.length > 0 ? cell : '–'}</td>`)}</tr>`;
  });
  return markup`<div class="card matrix"><table>
    <thead><tr><th scope="col">Scenario</th>${versions.map((version) => markup`<th scope="col">${version}</th>`)}</tr></thead>
    <tbody>${body}</tbody>
  </table></div>`;
}
