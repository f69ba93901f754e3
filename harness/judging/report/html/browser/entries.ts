import { all, numberOf, one } from './dom.ts';

export function setUpEntries(entries: HTMLElement): void {
  const [search, logs] = all(entries, '.filters input') as [HTMLInputElement, HTMLInputElement?];
  entries.addEventListener('input', () => {
    const wanted = search.value.toLowerCase();
    for (const line of all(entries, 'li'))
      line.hidden =
        (logs?.checked === false && line.dataset.kind === 'log') || !line.textContent.toLowerCase().includes(wanted);
  });
}

/** Opens a timeline's events at the first from `t` on. */
export function showEventsAt(events: HTMLDetailsElement, t: number): void {
  events.open = true;
  const list = one(events, 'ol');
  const lines = all(list, 'li');
  const shown = lines.filter((line) => !line.hidden);
  const first = shown.find((line) => numberOf(line, 't') >= t) ?? shown.at(-1);
  for (const line of lines) line.classList.toggle('chosen', first !== undefined && line.dataset.t === first.dataset.t);
  if (first) list.scrollTop = first.offsetTop - list.clientHeight / 3;
}
