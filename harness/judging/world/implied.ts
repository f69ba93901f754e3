// A list, a census or a power cut says what is gone by leaving it out. This spells that out as ordinary events.
import type { Event, EventOf } from '../../history/events.ts';
import { objectsMissingFrom } from './apply-stored.ts';
import type { NodeState } from './state.ts';
import type { World } from './world.ts';

const NOTHING: readonly Event[] = [];

export function implied(world: World, event: Event): readonly Event[] {
  const { kind } = event;
  if (kind === 'listed') return missingFromList(world, event);
  if (kind === 'census') return missingFromNode(world.node(event.node), event.t, event);
  if (kind === 'coverage' && !event.observed)
    return missingFromNode(world.node(event.node), event.t, { mounts: [], containers: [], holdings: [] });
  if (kind !== 'power' || event.on) return NOTHING;

  const { t } = event;
  const node = world.node(event.node);
  // What is on the node's disk outlasts the power cut. Its next census tells the rest.
  const holdings = [...node.holdings.keys()].filter((key) => !/^(cgroup|rootfs|netns|descriptor|terminal)\//.test(key));
  return [
    ...missingFromNode(node, t, { mounts: [], containers: [], holdings }),
    ...[...node.daemons.keys()].map((daemon): Event => ({ t, kind: 'daemon', node: node.name, daemon, state: 'down' })),
    ...[...world.caught.values()]
      .filter((call) => (call.via ?? call.node) === node.name)
      .map((call): Event => ({ ...call, t, stage: 'end', code: 'Canceled' })),
  ];
}

function missingFromNode(
  { name: node, mounts, containers, holdings, uses, manifests }: NodeState,
  t: number,
  present: Pick<EventOf<'census'>, 'mounts' | 'containers' | 'holdings' | 'uses' | 'manifests'>,
): Event[] {
  const base = { t, node, gone: true } as const;
  return [
    ...missing(containers, present.containers).map(({ id, pod, pid }): Event => ({
      ...base,
      kind: 'container',
      id,
      pod: pod.uid,
      pid,
    })),
    ...missing(mounts, present.mounts).map(({ id, path, device }): Event => ({
      ...base,
      kind: 'mount',
      id,
      path,
      device,
      fs: '',
    })),
    ...missing(uses, present.uses ?? []).map(({ id, how, device, pid, command }): Event => ({
      ...base,
      kind: 'use',
      id,
      how,
      device,
      pid,
      command,
    })),
    ...missing(holdings, present.holdings).map(({ what, id }): Event => ({ ...base, kind: 'holding', what, id })),
    ...(present.manifests ? missing(manifests, present.manifests) : []).map((each): Event => ({ ...each, ...base })),
  ];
}

function missing<Value>(known: Map<string, Value>, present: string[]): Value[] {
  const kept = new Set(present);
  return [...known].filter(([key]) => !kept.has(key)).map(([, value]) => value);
}

function missingFromList(world: World, list: EventOf<'listed'>): Event[] {
  const { t, of, uids } = list;
  const listed = new Set(uids);
  const absent = <Item extends { uid: string }>(states: Iterable<{ record?: Item; goneAt?: number }>): Item[] =>
    [...states].flatMap(({ record, goneAt }) =>
      record && goneAt === undefined && !listed.has(record.uid) ? record : [],
    );
  const base = { t, gone: true } as const;
  switch (of) {
    case 'pod':
      return absent(world.pods.values()).map((pod) => ({ ...base, kind: of, pod, unseen: true }));
    case 'namespace':
      return absent(world.namespaces.values()).map((namespace) => ({ ...base, kind: of, namespace }));
    case 'node':
      return absent(world.nodes.values()).map((record) => ({ ...base, kind: of, record }));
    case 'volume':
      return absent(world.volumes.values()).map((volume) => ({ ...base, kind: of, volume }));
    case 'object':
      return objectsMissingFrom(world, list);
    case 'attachment':
      return missing(world.attachments, uids).map((attachment) => ({ ...base, kind: of, attachment }));
  }
}
