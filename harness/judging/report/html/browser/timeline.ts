// Choosing a timeline's bars, by pointer or by key.
import { clock } from './clock.ts';
import { all, numberOf, one } from './dom.ts';
import { showEventsAt } from './entries.ts';
import { panByDragging } from './pan.ts';
import { zooming } from './zoom.ts';

const barAround = (target: EventTarget | null) => (target as HTMLElement).closest<HTMLElement>('.bar');
const startOf = (bar: HTMLElement) => numberOf(bar, 'from');

export function setUpTimeline(figure: HTMLElement): void {
  const viewport = one(figure, '.viewport');
  const events = figure.querySelector('details');
  const zoom = zooming(figure);
  const flags = all(figure, '.flag');
  /** It outlasts the focus, which a click on a zoom button takes. */
  let selected: HTMLElement | undefined;
  let visits = 0;

  function press(key: string) {
    if (key.startsWith('Arrow')) neighbour(figure, selected, key)?.focus();
    else if (key === '+' || key === '=') zoom.by(2, selected);
    else if (key === '-') zoom.by(0.5, selected);
    else if (key === '0') zoom.by(0, selected);
    else if (key.toLowerCase() === 'v' && flags.length > 0) {
      const flag = flags[visits++ % flags.length]!;
      zoom.closeIn(startOf(flag));
      viewport.scrollTop = 0;
      flag.focus({ preventScroll: true });
    } else return false;
    return true;
  }

  panByDragging(viewport, one(figure, '.canvas'));
  viewport.addEventListener('keydown', (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) event.preventDefault();
  });
  viewport.addEventListener('mouseover', ({ target }) => {
    const bar = barAround(target);
    if (bar) bar.title = summary(bar);
  });
  viewport.addEventListener('focusin', ({ target }) => {
    const bar = barAround(target);
    if (!bar) return;
    selected?.classList.remove('selected');
    selected = bar;
    bar.classList.add('selected');
    one(figure, '.readout').textContent = summary(bar);
  });
  viewport.addEventListener('click', ({ target }) => {
    const bar = barAround(target);
    (bar ?? viewport).focus({ preventScroll: true });
    if (bar && events) showEventsAt(events, startOf(bar));
  });
  for (const button of all(figure, '.tools button')) button.addEventListener('click', () => press(button.dataset.key!));
}

function neighbour(figure: HTMLElement, bar: HTMLElement | undefined, key: string) {
  const tracks = all(figure, '.row:not(.axis) .track');
  if (!bar) return all(figure, '.bar')[0];
  const step = key === 'ArrowRight' || key === 'ArrowDown' ? 1 : -1;
  const track = bar.closest<HTMLElement>('.track')!;
  if (key === 'ArrowLeft' || key === 'ArrowRight') {
    const bars = all(track, '.bar');
    return bars[bars.indexOf(bar) + step];
  }
  const next = tracks[tracks.indexOf(track) + step];
  const distance = (other: HTMLElement) => Math.abs(startOf(other) - startOf(bar));
  return next && all(next, '.bar').sort((a, b) => distance(a) - distance(b))[0];
}

function summary(bar: HTMLElement) {
  const { from, to } = bar.dataset;
  const end = to === from ? '' : to === undefined ? ' onwards' : ` to ${clock(Number(to), 3)}`;
  return `${clock(Number(from), 3)}${end} · ${one(bar.closest('.row')!, '.label').textContent} · ${bar.textContent}`;
}
