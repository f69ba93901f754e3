import { clock } from './clock.ts';
import { element, numberOf, one } from './dom.ts';

const NARROWEST_VIEW_MS = 50;
/** Browsers lay out nothing wider than some millions of pixels. */
const MAX_ZOOM = 4000;
const VIOLATION_VIEW_MS = 20_000;
const CHARACTER_PIXELS = 9;
const TICK_STEPS_MS = [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];

/** Keeps a timeline's scale, and draws its axis. */
export function zooming(figure: HTMLElement) {
  const viewport = one(figure, '.viewport');
  const axis = one(figure, '.axis .track');
  const from = numberOf(figure, 'from');
  const length = Math.max(1, numberOf(figure, 'to') - from);
  const labels = () => one(figure, '.axis .label').offsetWidth;
  const room = () => viewport.clientWidth - labels();
  const timeAt = (x: number) => from + ((viewport.scrollLeft + x) / axis.offsetWidth) * length;
  const placeOf = (t: number) => ((t - from) / length) * axis.offsetWidth - viewport.scrollLeft;
  let zoom = 1;

  function drawAxis() {
    if (axis.offsetWidth === 0) return;
    const least = ((CHARACTER_PIXELS * (clock(from + length, 2).length + 2)) / axis.offsetWidth) * length;
    const step = TICK_STEPS_MS.find((candidate) => candidate >= least) ?? least;
    const ticks = [];
    for (let t = Math.ceil(timeAt(0) / step) * step; t < Math.min(timeAt(room()), from + length); t += step) {
      const tick = element('span', '', clock(t, step < 100 ? 2 : step < 1000 ? 1 : 0));
      tick.style.setProperty('left', `${((t - from) / length) * 100}%`);
      ticks.push(tick);
    }
    axis.replaceChildren(...ticks);
  }

  /** Leaves the time `t` at `x` pixels from the left of the tracks. */
  function set(wanted: number, t = timeAt(room() / 2), x = room() / 2) {
    zoom = Math.max(1, Math.min(wanted, length / NARROWEST_VIEW_MS, MAX_ZOOM));
    viewport.style.setProperty('--zoom', String(zoom));
    viewport.scrollLeft = ((t - from) / length) * axis.offsetWidth - x;
    drawAxis();
  }

  /** The middle of what is in view of a bar stays where it is. A bar that is out of view comes to the centre. */
  function by(factor: number, bar: HTMLElement | undefined) {
    if (!bar) return set(zoom * factor);
    const [start, end] = [Math.max(from, numberOf(bar, 'from')), bar.dataset.to ? numberOf(bar, 'to') : from + length];
    const [left, right] = [Math.max(placeOf(start), 0), Math.min(placeOf(end), room())];
    if (left > right) set(zoom * factor, start);
    else set(zoom * factor, Math.min(Math.max(timeAt((left + right) / 2), start), end), (left + right) / 2);
  }

  viewport.addEventListener('scroll', drawAxis);
  new ResizeObserver(drawAxis).observe(viewport);
  viewport.addEventListener(
    'wheel',
    (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const x = event.clientX - viewport.getBoundingClientRect().left - labels();
      set(zoom * 2 ** (-event.deltaY / 200), timeAt(x), x);
    },
    { passive: false },
  );
  return { by, closeIn: (t: number) => set(Math.max(2, length / VIOLATION_VIEW_MS), t) };
}
