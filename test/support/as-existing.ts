// Turns a real history into what a watch with --kubeconfig would have recorded of the same happenings.
import type { Event } from '../../harness/history/events.ts';
import { NOT_IN_EXISTING } from '../../harness/live/observe/cluster-event.ts';

export interface Limits {
  /** The first worker's events are this late, the second's as early, and so on. Their `clock` events admit as much. */
  lateMs?: number;
  hidesControlPlane?: boolean;
  /** The watch begins this far into the history, with a list and a census of all that there was by then. */
  fromShare?: number;
}

const LASTING = ['pod', 'node', 'namespace', 'volume', 'attachment', 'object', 'mount', 'use', 'container', 'holding'];

export function asExisting(history: Event[], { lateMs = 0, hidesControlPlane, fromShare }: Limits = {}): Event[] {
  const cluster = history.find((event) => event.kind === 'cluster')!;
  const workers = cluster.nodes.filter(({ role }) => role === 'worker').map(({ name }) => name);
  const isHidden = (event: Event) => hidesControlPlane && 'seq' in event && !workers.includes(event.node);
  const seen = history.filter((event) => !NOT_IN_EXISTING.includes(event.kind) && !isHidden(event));
  const observed = new Set<string>();
  const events = (fromShare ? joinedLate(seen, cluster.t + (seen.at(-1)!.t - cluster.t) * fromShare) : seen).flatMap(
    (event): Event[] => {
      if (event.kind === 'cluster') observed.clear();
      if (event.kind === 'cluster') return [{ ...event, existing: { lacks: NOT_IN_EXISTING } }];
      if (!('seq' in event) && event.kind !== 'power') return [event];
      const { node } = event;
      const shift = workers.includes(node) ? lateMs * (-1) ** workers.indexOf(node) : 0;
      const t = Math.min(Math.max(event.t + shift, cluster.t), history.at(-1)!.t - 1);
      if (event.kind !== 'census' || observed.has(node)) return [{ ...event, t }];
      observed.add(node);
      return [
        { ...event, t },
        { t, kind: 'clock', node, offsetMs: 0, uncertaintyMs: Math.abs(shift) },
        { t, kind: 'coverage', node, observed: true },
      ];
    },
  );
  return events.sort((a, b) => a.t - b.t);
}

function joinedLate(history: Event[], t: number): Event[] {
  const state = new Map<string, Event>();
  const [own, ends]: Event[][] = [[], []];
  for (const event of history.filter((each) => each.t < t)) {
    if (event.kind === 'listed' || event.kind === 'census') ends!.push(event);
    else if (!LASTING.includes(event.kind) && event.kind !== 'daemon' && event.kind !== 'manifest') {
      if (['cluster', 'begin', 'lease', 'end'].includes(event.kind)) own!.push(event);
    } else if ('gone' in event && event.gone) state.delete(keyOf(event));
    else state.set(keyOf(event), event);
  }
  const all = [...state.values()];
  const idsOf = (kind: string, node?: string) =>
    all.filter((each) => each.kind === kind && (!node || ('node' in each && each.node === node))).map(idOf);
  const last = new Map(
    ends!.map((end) => [
      end.kind === 'census' ? end.node : JSON.stringify([end.kind, Reflect.get(end, 'of'), Reflect.get(end, 'only')]),
      end,
    ]),
  );
  const closing = [...last.values()].map((end): Event => {
    if (end.kind !== 'census') return { ...end, uids: idsOf(Reflect.get(end, 'of') as string) } as Event;
    const [mounts, containers, holdings, uses, manifests] = ['mount', 'container', 'holding', 'use', 'manifest'].map(
      (kind) => idsOf(kind, end.node),
    );
    return { ...end, mounts: mounts!, containers: containers!, holdings: holdings!, uses, manifests };
  });
  const isNodes = (event: Event) => 'seq' in event;
  const start = [...own!, ...[...all, ...closing].sort((a, b) => Number(isNodes(a)) - Number(isNodes(b)))];
  return [...start.map((event) => ({ ...event, t, version: undefined })), ...history.filter((each) => each.t >= t)];
}

const keyOf = (event: Event): string => `${event.kind}/${'node' in event ? event.node : ''}/${idOf(event)}`;

function idOf(event: Event): string {
  if (event.kind === 'holding') return `${event.what}/${event.id}`;
  const record = Object.values(event).find((value) => typeof value === 'object' && 'uid' in value) as { uid: string };
  return String(record?.uid ?? Reflect.get(event, 'id') ?? Reflect.get(event, 'daemon') ?? Reflect.get(event, 'file'));
}
