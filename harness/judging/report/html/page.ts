import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { pageScriptBundle } from '../../../package.ts';
import { type Grid, outsideGrids } from '../../grid/grid.ts';
import type { Result, Results } from '../../judge/results.ts';
import type { Exit } from '../exit-code.ts';
import { Markup, markup } from '../markup.ts';
import { outcomeOf } from '../outcome.ts';
import type { Evidence } from '../timeline/types.ts';
import { tallyOf } from '../wording.ts';
import { anchorsOf } from './anchors.ts';
import { gridSection } from './grid.ts';
import { header } from './header.ts';
import { comparison } from './comparison.ts';
import { filters, resultLists } from './results.ts';
import { STYLE } from './style/all.ts';

/** The whole of report.html. It loads nothing. */
export function page(
  all: Results,
  grids: Grid[],
  evidence: Map<Result, Evidence>,
  options: { strict: boolean; exit?: Exit },
): string {
  const script = readFileSync(pageScriptBundle, 'utf8');
  const digest = createHash('sha256').update(script).digest('base64');
  const policy = `default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-${digest}'`;
  const { results } = all;
  const { strict } = options;
  const outcome = outcomeOf(results, grids, options);
  const anchors = anchorsOf(results);
  const { urgent, rest } = resultLists(results, evidence, anchors, strict);
  return markup`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="icon" href="data:,">
      <title>${outcome.headline} · kube-teardown: ${tallyOf(results)}</title>
      <style>${new Markup(STYLE)}</style>
    </head>
    <body>
      ${header(all, outcome, strict)}
      <main>
        ${grids.map((grid) => gridSection(grid, anchors))}
        ${filters(results, strict)}
        ${urgent}
        ${comparison(outsideGrids(results), anchors)}
        ${rest}
      </main>
      <script>${new Markup(script)}</script>
    </body>
    </html>`.text;
}
