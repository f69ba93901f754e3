// One chart. It stretches to any width, so its labels are HTML, and the page's script reads its values from its legend.
import prettyMs from 'pretty-ms';
import { type Markup, markup } from '../markup.ts';
import type { Point } from '../timeline/series.ts';

const [WIDTH, HEIGHT] = [600, 100];
/** More faults than this would hide the lines, so they are ticks along the bottom. */
const MOST_FAULT_LINES = 40;
const TICK_HEIGHT = 5;
/** A line is broken where it has no point for this long, and for this share of the run. */
const SILENCE = { ms: 90_000, share: 1 / 50 };

interface Line {
  name: string;
  points: Point[];
  /** A line that has one follows its floor, and any other its peaks. */
  limit: number | undefined;
}

/** What the charts of one run have in common. */
interface Frame {
  ms: number;
  faults: number[];
  violations: number[];
}

export function chartFigure(
  { title, unit, lines, caption }: { title: string; unit: string; lines: Line[]; caption: Markup },
  frame: Frame,
): Markup {
  const peakOf = ({ points }: Line) => Math.max(...points.map(({ peak }) => peak));
  const top = roundUp(Math.max(...lines.flatMap((line) => [peakOf(line), line.limit ?? 0])));
  const x = (ms: number) => Math.round((ms / frame.ms) * WIDTH);
  const y = (value: number) => rounded(HEIGHT - (value / top) * HEIGHT);
  const through = (points: Point[], edge: 'floor' | 'peak') =>
    points.map((point) => `${x(point.ms)} ${y(point[edge])}`).join(' ');
  const uprights = (times: number[], height: number) =>
    [...new Set(times.map(x))].map((at) => `M${at} ${HEIGHT}v-${height}`).join('');

  const paths = lines.map(({ points, limit }, index) => {
    const runs = unbroken(points, Math.max(SILENCE.ms, SILENCE.share * frame.ms));
    // The closing stroke of no length makes a lone point visible.
    const line = runs.map((run) => `M${through(run, limit === undefined ? 'peak' : 'floor')}h0`).join('');
    const band = runs.map((run) => `M${through(run, 'floor')} ${through(run.toReversed(), 'peak')}z`).join('');
    return markup`<g class="line-${index}">
      ${limit !== undefined && markup`<path class="band" d="${band}"/><path class="limit" d="M0 ${y(limit)}H${WIDTH}"/>`}
      <path d="${line}"/>
    </g>`;
  });
  const legend = lines.map(({ name, points, limit }, index) => {
    const values = points.map(({ ms, floor, peak }) => [
      Math.round(ms),
      ...(limit === undefined ? [peak] : [floor, peak]).map(rounded),
    ]);
    return markup`<li class="line-${index}" data-points="${JSON.stringify(values)}"${limit !== undefined && markup` data-limit="${rounded(limit)}"`}><i></i>${name}</li>`;
  });
  const times = [0.5, 1].map((share) => prettyMs(frame.ms * share, { unitCount: 2, secondsDecimalDigits: 0 }));
  return markup`<figure class="chart" data-ms="${Math.round(frame.ms)}" data-unit="${unit}">
    <figcaption>${title}${unit && markup`<span class="faint">,${unit}</span>`}</figcaption>
    <p class="y-axis">${[top, top / 2, 0].map((value) => markup`<span>${value}</span>`)}</p>
    <div class="plot" tabindex="0" role="group" aria-label="${title}. Arrow keys read its values.">
      <svg viewBox="0 0 ${WIDTH} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${title}: up to ${rounded(Math.max(...lines.map(peakOf)))}${unit}">
        <path class="rule" d="M0 0H${WIDTH}M0 ${HEIGHT / 2}H${WIDTH}M0 ${HEIGHT}H${WIDTH}"/>
        <path class="fault" d="${uprights(frame.faults, frame.faults.length > MOST_FAULT_LINES ? TICK_HEIGHT : HEIGHT)}"/>
        <path class="error" d="${uprights(frame.violations.filter(Number.isFinite), HEIGHT)}"/>
        ${paths}
      </svg>
      <div class="cursor" hidden></div><div class="tip" aria-live="polite" hidden></div>
    </div>
    <p class="x-axis">${['0', ...times].map((time) => markup`<span>${time}</span>`)}</p>
    <ul class="legend">${legend}</ul>
    <p class="faint">${caption}</p>
  </figure>`;
}

const rounded = (value: number) => Number(value.toFixed(1));

function unbroken(points: Point[], silenceMs: number) {
  const runs: Point[][] = [];
  for (const [index, point] of points.entries()) {
    if (point.ms - (points[index - 1]?.ms ?? -Infinity) > silenceMs) runs.push([]);
    runs.at(-1)!.push(point);
  }
  return runs;
}

/** To a number whose half is round too. */
function roundUp(value: number) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return (
    unit * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((step) => step * unit > value && Number.isInteger(step * unit)) ?? 10)
  );
}
