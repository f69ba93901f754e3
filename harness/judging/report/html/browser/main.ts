// The script of report.html, which the build bundles.
const NARROWEST_VIEW_MS = 50;
/** Browsers lay out nothing wider than some millions of pixels. */
const MAX_ZOOM = 4000;
const VIOLATION_VIEW_MS = 10_000;
const CHARACTER_PIXELS = 9;
const TICK_STEPS_MS = [10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5];

const all = (parent: ParentNode, selector: string) => [...parent.querySelectorAll<HTMLElement>(selector)];
const one = (parent: ParentNode, selector: string) => parent.querySelector<HTMLElement>(selector)!;
const barAround = (target: EventTarget | null) => (target as HTMLElement).closest<HTMLElement>('.bar');
const timeOf = (element: HTMLElement, name = 'from') => Number(element.dataset[name]);

function clock(ms: number, digits: number) {
  const size = Math.abs(ms);
  const sign = ms < 0 ? '-' : '+';
  if (size < 1e6) return `${sign}${(size / 1000).toFixed(digits)}s`;
  const parts = { d: size / 864e5, h: (size / 36e5) % 24, m: (size / 6e4) % 60 };
  const whole = Object.entries(parts).map(([unit, count]) => (count >= 1 ? Math.floor(count) + unit : ''));
  return `${sign}${whole.join('')}${((size % 6e4) / 1000).toFixed(digits)}s`;
}

function zooming(figure: HTMLElement) {
  const viewport = one(figure, '.viewport');
  const axis = one(figure, '.axis .track');
  const from = timeOf(figure);
  const length = Math.max(1, timeOf(figure, 'to') - from);
  const labels = () => one(figure, '.axis .label').offsetWidth;
  const room = () => viewport.clientWidth - labels();
  const timeAt = (x: number) => from + ((viewport.scrollLeft + x) / axis.offsetWidth) * length;
  let zoom = 1;

  function drawAxis() {
    if (axis.offsetWidth === 0) return;
    const least = ((CHARACTER_PIXELS * (clock(from + length, 2).length + 2)) / axis.offsetWidth) * length;
    const step = TICK_STEPS_MS.find((candidate) => candidate >= least) ?? least;
    const ticks = [];
    for (let t = Math.ceil(timeAt(0) / step) * step; t < Math.min(timeAt(room()), from + length); t += step) {
      const tick = document.createElement('span');
      tick.textContent = clock(t, step < 100 ? 2 : step < 1000 ? 1 : 0);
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
  return {
    by: (factor: number, t?: number) => set(zoom * factor, t),
    closeIn: (t: number) => set(Math.max(2, length / VIOLATION_VIEW_MS), t),
  };
}

function eventList(figure: HTMLElement) {
  const list = one(figure, '.events ol');
  const [search, logs] = all(figure, '.filters input') as [HTMLInputElement, HTMLInputElement];
  one(figure, '.filters').addEventListener('input', () => {
    const wanted = search.value.toLowerCase();
    for (const line of all(list, 'li'))
      line.hidden = (!logs.checked && line.dataset.kind === 'log') || !line.textContent.toLowerCase().includes(wanted);
  });
  return (t: number) => {
    figure.querySelector('details')!.open = true;
    const shown = all(list, 'li').filter((line) => !line.hidden);
    const first = shown.find((line) => timeOf(line, 't') >= t) ?? shown.at(-1);
    for (const line of all(list, 'li'))
      line.classList.toggle('chosen', first !== undefined && line.dataset.t === first.dataset.t);
    if (first) list.scrollTop = first.offsetTop - list.clientHeight / 3;
  };
}

function neighbour(figure: HTMLElement, bar: HTMLElement | null, key: string) {
  const tracks = all(figure, '.row:not(.axis) .track');
  if (!bar) return all(figure, '.bar')[0];
  const step = key === 'ArrowRight' || key === 'ArrowDown' ? 1 : -1;
  const track = bar.closest<HTMLElement>('.track')!;
  if (key === 'ArrowLeft' || key === 'ArrowRight') {
    const bars = all(track, '.bar');
    return bars[bars.indexOf(bar) + step];
  }
  const next = tracks[tracks.indexOf(track) + step];
  const distance = (other: HTMLElement) => Math.abs(timeOf(other) - timeOf(bar));
  return next && all(next, '.bar').sort((a, b) => distance(a) - distance(b))[0];
}

function summary(bar: HTMLElement) {
  const { from, to } = bar.dataset;
  const end = to === from ? '' : to === undefined ? ' onwards' : ` to ${clock(Number(to), 3)}`;
  return `${clock(Number(from), 3)}${end} · ${one(bar.closest('.row')!, '.label').textContent} · ${bar.textContent}`;
}

function setUp(figure: HTMLElement) {
  const zoom = zooming(figure);
  const showEventsAt = eventList(figure);
  const flags = all(figure, '.flag');
  let visits = 0;

  function press(key: string, bar: HTMLElement | null) {
    const around = bar ? timeOf(bar) : undefined;
    if (key.startsWith('Arrow')) neighbour(figure, bar, key)?.focus();
    else if (key === '+' || key === '=') zoom.by(2, around);
    else if (key === '-') zoom.by(0.5, around);
    else if (key === '0') zoom.by(0);
    else if (key.toLowerCase() === 'v' && flags.length > 0) {
      const flag = flags[visits++ % flags.length]!;
      zoom.closeIn(timeOf(flag));
      flag.focus({ preventScroll: true });
    } else return false;
    return true;
  }

  one(figure, '.viewport').addEventListener('keydown', (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (press(event.key, barAround(event.target))) event.preventDefault();
  });
  for (const type of ['focusin', 'mouseover', 'click']) {
    figure.addEventListener(type, ({ target }) => {
      const bar = barAround(target);
      const { key } = (target as HTMLElement).dataset;
      if (bar) bar.title = summary(bar);
      if (bar && type !== 'mouseover') one(figure, '.readout').textContent = bar.title;
      if (bar && type === 'click') showEventsAt(timeOf(bar));
      if (key && type === 'click') press(key, null);
    });
  }
}

function reveal(hash: string) {
  const section = document.getElementById(hash.slice(1));
  if (!(section instanceof HTMLDetailsElement)) return;
  section.open = true;
  one(section, 'summary').focus();
}

for (const figure of all(document, '.timeline')) setUp(figure);
window.addEventListener('hashchange', () => reveal(location.hash));
reveal(location.hash);
