import type { Entry, Lane, Row, Span, Timeline } from '../timeline/types.ts';
import { offset, shortNode } from '../wording.ts';
import { type Markup, markup } from '../markup.ts';

const LANE_NAMES: Record<Lane, string> = {
  witness: 'witness',
  fault: 'fault',
  node: 'node',
  namespace: 'ns',
  api: 'API',
  kernel: 'kernel',
  mount: 'mount',
  attachment: 'attach',
  call: 'call',
};

/** Bars are placed in percent of a track, so zooming is only making the track wider. */
export function timelineFigure(timeline: Timeline): Markup {
  const { origin, from, to, marks, rows, entries, omitted } = timeline;
  const nodes = [...new Set(rows.map(({ node }) => node))];
  const lanes = nodes.map(
    (node) => markup`
    <div class="row node"><div class="label">${node === undefined ? 'cluster' : shortNode(node)}</div></div>
    ${rows.filter((row) => row.node === node).map((row) => rowOf(row, timeline))}`,
  );
  const flags = marks.map(({ t, violation }) => {
    const text = `${violation.invariant}: ${violation.message}`;
    const span = { from: t, to: t, text, tone: 'error' } as const;
    return markup`<div class="row"><div class="label" title="${violation.invariant}"><b>${violation.invariant}</b></div><div class="track">${bar(span, timeline, 'flag')}</div></div>`;
  });
  const logs = entries.filter(({ kind }) => kind === 'log').length;
  const leftOut = [
    omitted.spans > 0 && `${omitted.spans} bars`,
    omitted.entries > 0 && `${omitted.entries} lines`,
  ].filter(Boolean);
  return markup`<figure class="timeline" data-from="${Math.round(from - origin)}" data-to="${Math.round(to - origin)}">
    <figcaption>
      <h4>Timeline <span class="faint">${offset((from - origin) / 1000)} to ${offset((to - origin) / 1000)}</span></h4>
      <span class="tools">
        ${marks.length > 0 && markup`<button data-key="v">Go to violation</button>`}
        <button data-key="-" aria-label="Zoom out">−</button><button data-key="+" aria-label="Zoom in">+</button><button data-key="0">Fit</button>
      </span>
    </figcaption>
    <div class="viewport" tabindex="0" role="group" aria-label="Timeline. Arrow keys choose a bar, plus and minus zoom.">
      <div class="canvas">
        <div class="row axis"><div class="label"></div><div class="track"></div></div>
        ${flags}${lanes}
        <div class="marks">${marks.map(({ t }) => markup`<div style="left:${percent(t, timeline)}%"></div>`)}</div>
      </div>
    </div>
    <p class="readout" aria-live="polite">Choose a bar to see its events. Keys: arrows, Enter, + and − to zoom, 0 to fit, V for the violation.</p>
    <details class="events">
      <summary>${entries.length - logs} events and ${logs} log lines</summary>
      <p class="filters"><input type="search" placeholder="Filter" aria-label="Filter the events"> <label><input type="checkbox" checked> Log lines</label></p>
      <ol tabindex="0" aria-label="Events">${withViolations(timeline).map((entry) => entryOf(entry, origin))}</ol>
    </details>
    ${leftOut.length > 0 && markup`<p class="faint">For size, ${leftOut.join(' and ')} were left out. The history has them all.</p>`}
  </figure>`;
}

function rowOf({ lane, label, spans }: Row, timeline: Timeline) {
  return markup`<div class="row"><div class="label" title="${label}"><i>${LANE_NAMES[lane]}</i> ${label}</div>
    <div class="track">${spans.map((span) => bar(span, timeline))}</div></div>`;
}

function bar(
  { from, to, text, tone }: Pick<Span, 'from' | 'to' | 'text' | 'tone'>,
  timeline: Timeline,
  shape = from === to ? 'moment' : '',
) {
  const left = percent(from, timeline);
  const width = (percent(to, timeline) - left).toFixed(3);
  const end = to <= timeline.to && markup` data-to="${Math.round(to - timeline.origin)}"`;
  return markup`<button tabindex="-1" class="bar ${tone} ${shape}" style="left:${left}%;width:${width}%" data-from="${Math.round(from - timeline.origin)}"${end}><span>${text}</span></button>`;
}

function percent(t: number, { from, to }: Timeline) {
  return Number((100 * Math.min(1, Math.max(0, (t - from) / (to - from)))).toFixed(3));
}

function withViolations({ entries, marks }: Timeline): Entry[] {
  const found = marks.map(({ t, violation: { invariant, message } }) => {
    return { t, node: undefined, kind: 'violation', text: `${invariant}: ${message}` };
  });
  return [...entries, ...found].sort((a, b) => a.t - b.t);
}

function entryOf({ t, node, kind, text }: Entry, origin: number) {
  return markup`<li data-t="${Math.round(t - origin)}" data-kind="${kind}"><i>${offset((t - origin) / 1000)}</i> <i>${shortNode(node ?? '')}</i> <i>${kind}</i> <span>${text}</span></li>`;
}
