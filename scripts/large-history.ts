// A made-up history of a large cluster that exists, in which nothing goes wrong. It is for measuring the judge.
import { createHash } from 'node:crypto';
import type { Event, Untimed } from '../harness/history/events.ts';
import type { PodRecord } from '../harness/history/records.ts';
import { NOT_IN_EXISTING } from '../harness/live/observe/cluster-event.ts';

export interface Size {
  nodes: number;
  pods: number;
  /** How many pods are replaced each second. */
  churn: number;
  seconds: number;
}

/** Every tenth pod has a CSI volume, and stays. Every node calls its disks by the same numbers. */
const POD_WITH_VOLUME = 10;
const NAMESPACES = 100;
const COLLECTION_SECONDS = 45;
const ROOT = '/var/lib/kubelet';

const hex = (seed: string, length: number) => createHash('sha256').update(seed).digest('hex').slice(0, length);

export function* largeHistory(size: Size): Generator<Event> {
  const names = Array.from({ length: size.nodes }, (_, index) => `node-${index}`);
  const pods = Array.from({ length: size.pods }, (_, slot) => podIn(slot, 0, size));
  let seq = 0;
  const at = (second: number) => (event: Untimed) =>
    ({ t: second * 1000, ...event, ...('node' in event && { seq: ++seq }) }) as Event;
  yield* beginning(names, pods).map(at(0));

  const later = new Map<number, Untimed[]>();
  const replaceable = pods.flatMap(({ record }, slot) => (record.claims ? [] : slot));
  for (let second = 1, count = 0; second <= size.seconds + COLLECTION_SECONDS + 2; second++) {
    const after = (seconds: number, ...events: Untimed[]) =>
      later.set(second + seconds, [...(later.get(second + seconds) ?? []), ...events]);
    for (let each = 0; each < size.churn && second <= size.seconds; each++) {
      const slot = replaceable[count++ % replaceable.length]!;
      const [old, next] = [pods[slot]!, podIn(slot, count, size)];
      pods[slot] = next;
      const gone = (events: Untimed[]) => events.map((event) => ({ ...event, gone: true }) as Untimed);
      after(0, old.shown('running', 30), next.shown('waiting'));
      after(1, ...gone(old.running), ...next.collected, ...next.running, next.shown('running'), old.logged);
      after(2, ...gone([old.shown('terminated', 0)]));
      after(COLLECTION_SECONDS, ...gone(old.collected));
    }
    const processes = ['kubelet', 'containerd', 'agent'].map((name) => ({
      name,
      rssBytes: 1e8,
      descriptors: 30,
      cpuSeconds: second,
    }));
    after(
      0,
      ...names
        .filter((_, index) => index % 20 === second % 20)
        .map((node): Untimed => ({ kind: 'usage', node, processes })),
    );
    yield* [...later.get(second)!, { kind: 'tick', load: 0.1 } as const].map(at(second));
    later.delete(second);
  }
  const ending: Untimed[] = [{ kind: 'end', run: 'watch', outcome: 'completed' }, { kind: 'close' }];
  yield* ending.map(at(size.seconds + COLLECTION_SECONDS + 2));
}

function beginning(names: string[], pods: ReturnType<typeof podIn>[]): Untimed[] {
  const onNodes = names.map((node) => ({ node, own: pods.filter(({ record }) => record.node === node) }));
  const namespaces = [...new Set(pods.map(({ record }) => record.namespace))];
  const volumes = pods.flatMap(({ volume }) => volume ?? []);
  const nodes = names.map((name) => ({ name, role: 'worker' as const }));
  const facts = { name: 'large', kubernetes: 'v1.34.3', runtime: 'containerd', createdAt: '', settings: [], flags: [] };
  return [
    { kind: 'cluster', ...facts, nodes, existing: { lacks: NOT_IN_EXISTING } },
    ...onNodes.map(({ node, own }): Untimed => {
      const inUse = own.flatMap(({ volume }) => volume?.uniqueName ?? []);
      return {
        kind: 'node',
        record: { uid: node, name: node, ready: true, kubelet: 'v1.34.3', taints: [], inUse, attached: inUse },
      };
    }),
    ...namespaces.map((name): Untimed => ({ kind: 'namespace', namespace: { uid: name, name, terminating: false } })),
    ...volumes.map((volume): Untimed => ({ kind: 'volume', volume })),
    ...pods.flatMap(({ attachment, shown }) => [...attachment, shown('running')]),
    { kind: 'listed', of: 'node', uids: names },
    { kind: 'listed', of: 'volume', uids: volumes.map(({ uid }) => uid) },
    { kind: 'listed', of: 'pod', uids: pods.map(({ record }) => record.uid) },
    ...onNodes.flatMap(({ node, own }): Untimed[] => [
      { kind: 'clock', node, offsetMs: 0, uncertaintyMs: 100 },
      { kind: 'daemon', node, daemon: 'kubelet', state: 'running', pid: 2 },
      { kind: 'daemon', node, daemon: 'containerd', state: 'running', pid: 3 },
      ...own.flatMap(({ collected, running }) => [...collected, ...running]),
      { kind: 'coverage', node, observed: true },
    ]),
    { kind: 'begin', run: 'watch', scenario: 'watch', attempt: 1, again: ['watch'], catchAll: true },
  ];
}

function podIn(slot: number, generation: number, size: Size) {
  const name = `pod-${slot}-${generation}`;
  const uid = hex(name, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const [sandbox, id] = [hex(`${name}s`, 13), hex(`${name}m`, 13)];
  const [node, namespace, turn] = [
    `node-${slot % size.nodes}`,
    `team-${slot % NAMESPACES}`,
    Math.floor(slot / size.nodes),
  ];
  const uniqueName = `kubernetes.io/csi/disks.test^${name}`;
  const volume =
    turn % POD_WITH_VOLUME === 0
      ? {
          uid: `v${uid}`,
          name,
          accessModes: ['ReadWriteOnce'],
          plugin: 'csi',
          uniqueName,
          claim: `${namespace}/${name}`,
        }
      : undefined;
  const base = {
    uid,
    namespace,
    name,
    node,
    phase: 'Running',
    grace: 30,
    restartPolicy: 'Always',
    started: true,
  } as const;
  const record: PodRecord = { ...base, claims: volume && [name], containers: [] };
  const mount = (path: string, device: string): Untimed => ({
    kind: 'mount',
    node,
    id: hex(path, 8),
    path: ROOT + path,
    device,
    root: '/',
    fs: 'ext4',
  });
  const holding = (what: 'folder' | 'logs' | 'cgroup' | 'sandbox' | 'rootfs' | 'netns', held = uid): Untimed => ({
    kind: 'holding',
    node,
    what,
    id: held,
    pod: uid,
  });
  const device = `8:${turn}`;
  const disk: Untimed[] = [
    mount(`/plugins/kubernetes.io/csi/disks.test/${hex(name, 64)}/globalmount`, device),
    mount(`/pods/${uid}/volumes/kubernetes.io~csi/${name}/mount`, device),
    { kind: 'use', node, id, how: 'mounted', device, root: '/', pid: 9, command: 'app', pod: uid },
  ];
  const running: Untimed[] = [
    { kind: 'container', node, id: sandbox, pod: uid, pid: 8 },
    { kind: 'container', node, id, pod: uid, name: 'main', pid: 9, devices: volume && [device] },
    mount(`/pods/${uid}/volumes/kubernetes.io~projected/token`, `0:${turn}`),
    ...(volume ? disk : []),
    holding('folder'),
    holding('cgroup'),
    holding('rootfs', id),
    holding('rootfs', sandbox),
    holding('netns', sandbox),
  ];
  function shown(state: 'waiting' | 'running' | 'terminated', deletionGrace?: number): Untimed {
    const [ready, phase] = [
      state === 'running',
      { waiting: 'Pending', running: 'Running', terminated: 'Succeeded' }[state],
    ];
    const run = state === 'waiting' ? {} : { id, exitCode: ready ? undefined : 0 };
    const container = { name: 'main', role: 'main', revision: 'r', state, ready, restartCount: 0, ...run } as const;
    return { kind: 'pod', pod: { ...record, phase, ready, deletionGrace, containers: [container] } };
  }
  const attached = {
    uid: `a${uid}`,
    name,
    attacher: 'disks.test',
    volume: name,
    node,
    attached: true,
    terminating: false,
  };
  const attachment: Untimed[] = volume ? [{ kind: 'attachment', attachment: attached }] : [];
  const logged: Untimed = {
    kind: 'log',
    node,
    unit: 'kubelet',
    line: `"Killing container with a grace period" pod="${namespace}/${name}"`,
  };
  return {
    record,
    volume,
    attachment,
    running,
    collected: [holding('logs'), holding('sandbox', sandbox)],
    shown,
    logged,
  };
}
