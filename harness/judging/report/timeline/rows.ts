import { podName } from '../../world/queries.ts';
import { byNumber } from '../wording.ts';
import { type About, LANES, type Row, type Span } from './types.ts';

/** Sorts spans into rows by node and lane. A bystander whose state never changed gets no row. */
export function rowsOf(
  spans: Span[],
  range: { from: number; to: number },
  matters: (about: About) => boolean,
  incomplete: Set<string>,
): Row[] {
  const rows = new Map<string, Row>();
  for (const span of spans.toSorted((a, b) => a.from - b.from)) {
    const { about, lane } = span;
    const key = rowKeyOf(span);
    const row = rows.get(key) ?? {
      node: about.node,
      lane,
      label: labelOf(span),
      spans: [],
      incomplete: incomplete.has(key),
    };
    rows.set(key, row);
    row.spans.push(span);
  }
  const tells = ({ about, from, to, tone }: Span) =>
    matters(about) || from > range.from || to < range.to || tone === 'error' || tone === 'ending' || tone === 'waiting';
  return [...rows.values()].filter((row) => row.spans.some(tells)).sort(inOrder);
}

export const rowKeyOf = (span: Span): string =>
  [span.about.node, span.lane, span.about.pod?.uid, labelOf(span)].join('\n');

export function labelOf({ about: { pod }, lane, label }: Span): string {
  if (!pod) return label;
  if (lane === 'mount') return `${label} in ${podName(pod)}`;
  return lane === 'kernel' ? `${podName(pod)}/${label}` : `${podName(pod)} ${label}`.trim();
}

/** A pod as the kernel saw it goes right under the same pod as the API did. */
function inOrder(a: Row, b: Row) {
  const group = ({ lane }: Row) => LANES.indexOf(lane === 'kernel' ? 'api' : lane);
  const pod = ({ lane, spans: [first] }: Row) =>
    (lane === 'api' || lane === 'kernel') && first?.about.pod
      ? `${podName(first.about.pod)} ${first.about.pod.uid}`
      : '';
  return (
    byNumber(a.node ?? '', b.node ?? '') ||
    group(a) - group(b) ||
    byNumber(pod(a), pod(b)) ||
    LANES.indexOf(a.lane) - LANES.indexOf(b.lane)
  );
}
