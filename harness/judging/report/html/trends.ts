// The charts of a long run, by topic, each with the limit that it is held to.
import prettyMs from 'pretty-ms';
import { type Measure, MEASURES } from '../../invariants/drift-measures.ts';
import { quantile } from '../../invariants/trend.ts';
import type { Result } from '../../judge/results.ts';
import { type Markup, markup } from '../markup.ts';
import type { Point } from '../timeline/series.ts';
import { type Chart, isMeasure, type Topic } from '../timeline/trends.ts';
import type { Evidence } from '../timeline/types.ts';
import { byNumber } from '../wording.ts';
import { chartFigure } from './chart.ts';

/** A shorter watch has too few samples to draw. */
const SHORTEST_WATCH_MS = 5 * 60_000;
/** Where a floor begins is read from this share of its points. */
const FIRST_SHARE = 1 / 6;

const TOPICS: Record<Topic, { title: string; unit: string; note?: string }> = {
  leftovers: { title: 'What gone pods left behind', unit: '' },
  'deletion-time': { title: 'Median time to remove a stopped pod', unit: ' s' },
  'slowest-deletion': { title: 'Slowest pod deletion', unit: ' s', note: 'Each pod has its own deadline.' },
  load: { title: 'Pods, and what the nodes keep for them', unit: '', note: 'It follows the load.' },
  memory: { title: 'Memory', unit: ' MiB' },
  descriptors: { title: 'Descriptors', unit: '' },
  agent: { title: "Memory of kube-teardown's agent", unit: ' MiB', note: 'It is not part of Kubernetes.' },
};

export function trendsSection(result: Result, { trends, faults }: Evidence): Markup | false {
  if (!trends || trends.charts.length === 0 || (!result.soak && trends.ms < SHORTEST_WATCH_MS)) return false;
  const frame = {
    ms: Math.max(trends.ms, 1),
    faults: faults?.listed.map(({ ms }) => ms) ?? [],
    violations: result.violations.map(({ at }) => Date.parse(at) - Date.parse(result.startedAt)),
  };
  const rankOf = (chart: Chart) => (drifted(chart, result) ? -1 : Object.keys(TOPICS).indexOf(chart.topic));
  const figures = trends.charts
    .toSorted((a, b) => rankOf(a) - rankOf(b) || byNumber(b.daemon ?? '', a.daemon ?? ''))
    .map((chart) => {
      const { topic, daemon } = chart;
      const { title, unit, note } = TOPICS[topic];
      const lines = chart.lines.map((line) => ({
        ...line,
        limit: isMeasure(topic) ? limitOf(topic, line.points) : undefined,
      }));
      const caption = isMeasure(topic) ? limitCaption(topic, chart, result) : markup`No limit. ${note}`;
      return chartFigure({ title: daemon ? `${title} of ${daemon}` : title, unit, lines, caption }, frame);
    });
  return markup`<section class="trends">
    <h4>Trends</h4>
    <p class="faint">Point at a chart, or focus it and use the arrows, for its values. Where there is a limit, the line is the floor, and the band reaches the peaks. A floor may pass its limit without a finding, unless it rises steadily.</p>
    <ul class="legend">
      <li><i class="key-limit"></i>limit, from where the floor began</li>
      ${frame.faults.length > 0 && markup`<li><i class="key-line fault"></i>fault</li>`}
      ${frame.violations.length > 0 && markup`<li><i class="key-line error"></i>violation</li>`}
    </ul>
    <div class="charts">${figures}</div>
  </section>`;
}

/** The level that a floor must pass. A series that is still warming up is measured from where it has got to. */
function limitOf(measure: Measure, points: Point[]) {
  const { warmUpMs, rise, share } = MEASURES[measure];
  const warm = points.filter(({ ms }) => ms >= points[0]!.ms + warmUpMs);
  const first = (warm.length > 0 ? warm : points.toReversed()).slice(0, Math.ceil(points.length * FIRST_SHARE));
  const floor = quantile(
    first.map((point) => point.floor),
    0.5,
  );
  return floor + Math.max(rise, share * floor);
}

function limitCaption(measure: Measure, chart: Chart, result: Result) {
  const { warmUpMs, shortestMs, rise, share, unit } = MEASURES[measure];
  const limit = `Limit: a steady rise of ${rise}${unit} and ${share * 100}% over ${prettyMs(shortestMs)}, after ${prettyMs(warmUpMs)} of warm-up.`;
  if (drifted(chart, result)) return markup`${limit} <b class="violated">It rose past that.</b>`;
  return markup`${limit}${chart.longestMs < warmUpMs + shortestMs && markup` <b class="known">Too short to judge.</b>`}`;
}

const drifted = ({ topic, daemon }: Chart, { violations }: Result) =>
  violations.some(
    ({ invariant, clause, message }) =>
      invariant === 'no-upward-drift' && clause === topic && (!daemon || message.includes(` of ${daemon} on `)),
  );
