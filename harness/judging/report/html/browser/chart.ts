// Reads a chart's values, and the faults near them, under the pointer or by arrow keys.
import { clock } from './clock.ts';
import { all, element, numberOf, one } from './dom.ts';

/** As shares of the chart's width: how near a point or a fault must be, and how far a key moves. */
const NEAR = 1 / 100;
const STEPS: Record<string, number> = { ArrowLeft: -1 / 50, ArrowRight: 1 / 50, Home: -1, End: 1 };
/** Some lines have a point only once a minute. */
const SAMPLED_EVERY_MS = 60_000;
const MAX_FAULTS = 3;

type Point = [ms: number, ...values: number[]];

/** `faults` are the lines of the result's list of them. */
export function setUpChart(figure: HTMLElement, faults: HTMLElement[]): void {
  const [plot, cursor, tip] = [one(figure, '.plot'), one(figure, '.cursor'), one(figure, '.tip')];
  const length = numberOf(figure, 'ms');
  const { unit } = figure.dataset;
  const lines = all(figure, '[data-points]').map((key) => ({
    key,
    points: JSON.parse(key.dataset.points!) as Point[],
  }));
  let share = 0;

  function valuesAt(ms: number) {
    return lines.flatMap(({ key, points }) => {
      const [at, ...values] = points.reduce((best, each) =>
        Math.abs(each[0] - ms) < Math.abs(best[0] - ms) ? each : best,
      );
      if (Math.abs(at - ms) > Math.max(NEAR * length, SAMPLED_EVERY_MS)) return [];
      const limit = key.dataset.limit ? ` (limit ${key.dataset.limit})` : '';
      return element(
        'p',
        key.className,
        element('i', ''),
        ` ${key.textContent}: ${[...new Set(values)].join(' to ')}${unit}${limit}`,
      );
    });
  }

  function faultsAt(ms: number) {
    const distance = (fault: HTMLElement) => Math.abs(numberOf(fault, 't') - ms);
    const near = faults.filter((fault) => distance(fault) <= NEAR * length).sort((a, b) => distance(a) - distance(b));
    const texts = near
      .slice(0, MAX_FAULTS)
      .map((fault) => `${one(fault, 'i').textContent} ${one(fault, 'span').textContent}`);
    if (near.length > MAX_FAULTS) texts.push(`and ${near.length - MAX_FAULTS} more faults nearby`);
    return texts.map((text) => element('p', 'fault', text));
  }

  function show(wanted: number) {
    share = Math.min(1, Math.max(0, wanted));
    const ms = share * length;
    const values = valuesAt(ms);
    tip.replaceChildren(
      element('p', '', clock(ms, 0)),
      ...(values.length > 0 ? values : ['No sample']),
      ...faultsAt(ms),
    );
    cursor.hidden = tip.hidden = false;
    cursor.style.left = tip.style.left = `${share * 100}%`;
    tip.style.translate = `${-share * 100}%`;
  }

  for (const type of ['pointermove', 'pointerdown'] as const)
    plot.addEventListener(type, ({ clientX }) =>
      show((clientX - plot.getBoundingClientRect().left) / plot.offsetWidth),
    );
  plot.addEventListener('focus', () => show(share));
  plot.addEventListener('keydown', (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    show(share + STEPS[event.key]!);
  });
  for (const type of ['mouseleave', 'blur']) plot.addEventListener(type, () => (cursor.hidden = tip.hidden = true));
}
