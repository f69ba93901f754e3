import { type Markup, markup } from '../markup.ts';
import type { Lane, Row, Span, Timeline, Tone } from '../timeline/types.ts';
import { counted, offset, shortNode } from '../wording.ts';
import { entryList } from './entries.ts';

const LANE_NAMES: Record<Lane, string> = {
  overlap: 'volume',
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

const TONES: Record<Tone, string> = {
  overlap: 'volume on two nodes',
  fault: 'fault',
  error: 'down, failed or refused',
  waiting: 'pending, or not observed',
  running: 'Running, or witnessed',
  ending: 'Terminating, detaching or unready',
  done: 'daemon up, or pod finished',
  process: 'has processes',
  mount: 'mounted or open',
  attached: 'attached or in use, says the API',
  call: 'CRI or CSI call',
};

/** Bars are placed in percent of a track, so zooming is only making the track wider. */
export function timelineFigure(timeline: Timeline, withEvents: boolean): Markup {
  const { origin, from, to, marks, rows, omitted } = timeline;
  const overlaps = rows.filter(({ lane }) => lane === 'overlap');
  const others = rows.filter(({ lane }) => lane !== 'overlap');
  const lanes = [...new Set(others.map(({ node }) => node))].map(
    (node) => markup`
    <div class="row node"><div class="label">${node === undefined ? 'cluster' : shortNode(node)}</div></div>
    ${others.filter((row) => row.node === node).map((row) => rowOf(row, timeline))}`,
  );
  const flags = marks.map(({ t, violation }) => {
    const text = `${violation.invariant}: ${violation.message}`;
    const span = { from: t, to: t, text, tone: 'error' } as const;
    return markup`<div class="row"><div class="label" title="${violation.invariant}"><b>${violation.invariant}</b></div><div class="track">${bar(span, timeline, 'flag')}</div></div>`;
  });
  const shades = overlaps.flatMap(({ spans }) =>
    spans.map((span) => markup`<div class="shade" style="${placeOf(span, timeline)}"></div>`),
  );
  return markup`<figure class="timeline" data-from="${Math.round(from - origin)}" data-to="${Math.round(to - origin)}">
    <figcaption>
      <h4>Timeline <span class="faint">${offset((from - origin) / 1000)} to ${offset((to - origin) / 1000)}</span></h4>
      <span class="tools">
        ${marks.length > 0 && markup`<button data-key="v">Go to violation</button>`}
        <button data-key="-" aria-label="Zoom out">−</button><button data-key="+" aria-label="Zoom in">+</button><button data-key="0">Fit</button>
      </span>
    </figcaption>
    ${legend(timeline)}
    ${omitted.spans > 0 && markup`<p class="notice">For size, ${counted(omitted.spans, 'bar')} furthest from ${marks.length > 0 ? 'the violation' : 'the start'} were left out. Rows that lost some are dotted, and rows that lost all are missing. The history has them all.</p>`}
    <div class="viewport" tabindex="0" role="group" aria-label="Timeline. Arrow keys choose a bar, plus and minus zoom.">
      <div class="canvas">
        <div class="row axis"><div class="label"></div><div class="track"></div></div>
        ${flags}${overlaps.map((row) => rowOf(row, timeline))}${lanes}
        <div class="marks">${shades}${marks.map(({ t }) => markup`<div class="mark" style="left:${percent(t, timeline)}%"></div>`)}</div>
      </div>
    </div>
    <p class="readout" aria-live="polite">Choose a bar to see its events, and drag to pan. Keys: arrows, Enter, + and − to zoom, 0 to fit, V for the violation.</p>
    ${withEvents ? events(timeline) : markup`<p class="faint">The page has no room for its events and log lines. The history has them.</p>`}
  </figure>`;
}

function legend({ rows, marks }: Timeline) {
  const used = new Set<string>(rows.flatMap(({ spans }) => spans.map(({ tone }) => tone)));
  const tones = Object.entries(TONES).filter(([tone]) => used.has(tone));
  return markup`<ul class="legend" aria-label="Legend">
    ${marks.length > 0 && markup`<li><i class="key-line error"></i>violation found</li>`}
    ${tones.map(([tone, meaning]) => markup`<li><i class="key ${tone}"></i>${meaning}</li>`)}
    <li><i class="key-moment"></i>a moment</li>
  </ul>`;
}

function rowOf({ lane, label, spans, incomplete }: Row, timeline: Timeline) {
  return markup`<div class="row${incomplete && ' incomplete'}"><div class="label" title="${label}"><i>${LANE_NAMES[lane]}</i> ${label}</div>
    <div class="track">${spans.map((span) => bar(span, timeline))}</div></div>`;
}

function bar(
  span: Pick<Span, 'from' | 'to' | 'text' | 'tone'>,
  timeline: Timeline,
  shape = span.from === span.to ? 'moment' : '',
) {
  const { from, to, text, tone } = span;
  const end = to <= timeline.to && markup` data-to="${Math.round(to - timeline.origin)}"`;
  return markup`<button tabindex="-1" class="bar ${tone} ${shape}" style="${placeOf(span, timeline)}" data-from="${Math.round(from - timeline.origin)}"${end}><span>${text}</span></button>`;
}

function placeOf({ from, to }: Pick<Span, 'from' | 'to'>, timeline: Timeline) {
  const left = percent(from, timeline);
  return `left:${left}%;width:${(percent(to, timeline) - left).toFixed(3)}%`;
}

function percent(t: number, { from, to }: Timeline) {
  return Number((100 * Math.min(1, Math.max(0, (t - from) / (to - from)))).toFixed(3));
}

function events({ entries, marks, origin, omitted }: Timeline) {
  const found = marks.map(({ t, violation: { invariant, message } }) => {
    return { t, node: undefined, kind: 'violation', text: `${invariant}: ${message}` };
  });
  const lines = [...entries, ...found].map((entry) => ({ ...entry, t: entry.t - origin }));
  const logs = entries.filter(({ kind }) => kind === 'log').length;
  return markup`<details class="events">
    <summary>${counted(entries.length - logs, 'event')} and a selection of ${counted(logs, 'log line')}${omitted.entries > 0 && `, with ${omitted.entries} more left out for size`}</summary>
    <p class="faint">The history keeps errors, warnings and the lines that explain a teardown, less repeats. These are the ones about this result's objects and nodes, at the time that they were written. A run with a finding or a doubt saves its whole journals in logs/.</p>
    ${entryList(lines, { label: 'events', digits: 3, controls: markup`<label><input type="checkbox" checked> Log lines</label>` })}
  </details>`;
}
