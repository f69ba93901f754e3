import prettyMs from 'pretty-ms';
import type { Chart, Trends } from '../timeline/trends.ts';
import { type Markup, markup } from '../markup.ts';

const WIDTH = 540;
const HEIGHT = 190;
const PLOT = { left: 44, right: WIDTH - 12, top: 10, bottom: HEIGHT - 24 };
const GRID = [0, 0.5, 1];

export function trendsSection({ ms, charts, deletions }: Trends): Markup {
  const tiles = deletions.percentiles.map(
    ({ name, seconds }) => markup`<li><b>${seconds.toFixed(1)} s</b> ${name}</li>`,
  );
  return markup`<section class="trends">
    <h4>Pod deletion time <span class="faint">${deletions.count.toLocaleString('en')} ${deletions.count === 1 ? 'deletion' : 'deletions'} with a grace period, from deletionTimestamp to gone</span></h4>
    <ul class="counts">${tiles}</ul>
    <div class="charts">${charts.map((chart) => chartFigure(chart, Math.max(ms, 1)))}</div>
  </section>`;
}

function chartFigure({ title, lines }: Chart, ms: number) {
  const peaks = lines.map(({ points }) => Math.max(...points.map(({ value }) => value)));
  const top = roundUp(Math.max(...peaks));
  const x = (time: number) => (PLOT.left + (time / ms) * (PLOT.right - PLOT.left)).toFixed(1);
  const y = (value: number) => (PLOT.bottom - (value / top) * (PLOT.bottom - PLOT.top)).toFixed(1);
  const grid = GRID.map(
    (share, index) => markup`
    <line x1="${PLOT.left}" x2="${PLOT.right}" y1="${y(top * share)}" y2="${y(top * share)}"/>
    <text x="${PLOT.left - 6}" y="${y(top * share)}" dy="4" text-anchor="end">${top * share}</text>
    <text x="${x(ms * share)}" y="${HEIGHT - 6}" text-anchor="${['start', 'middle', 'end'][index]}">${share === 0 ? 0 : prettyMs(ms * share, { unitCount: 2, secondsDecimalDigits: 0 })}</text>`,
  );
  // The closing stroke of no length makes a lone point visible.
  const paths = lines.map(
    ({ points }, index) =>
      markup`<path class="line-${index}" d="M${points.map(({ ms, value }) => `${x(ms)} ${y(value)}`).join(' ')}h0"/>`,
  );
  const legend = lines.map(
    ({ name }, index) =>
      markup`<li class="line-${index}">${name} <span class="faint">peak ${Number(peaks[index]!.toFixed(1))}</span></li>`,
  );
  return markup`<figure class="chart">
    <figcaption>${title}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${grid}${paths}</svg>
    <ul class="legend">${legend}</ul>
  </figure>`;
}

/** To a number whose half is round too. */
function roundUp(value: number) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
