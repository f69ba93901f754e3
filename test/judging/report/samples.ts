// Made-up results, and histories to go with them.
import type { Event } from '../../../harness/history/events.ts';
import type { Excused, Result, Results, Violation } from '../../../harness/judging/judge/results.ts';
import { HEADER, lifecycle, tick } from '../../history/synthetic.ts';

export const HOSTILE =
  '</script><img src=x onerror="document.title=1">]]>\u001b[2J\u009b\0\u202e\ud800\r\n::error::x\n```\n##[error]|%0A';

export const at = (ms: number) => new Date(Date.parse(HEADER.startedAt) + ms).toISOString();
export const resultsOf = (...results: Result[]): Results => ({ format: 1, tool: '0.1.0', results });

const [FIRST, SECOND] = ['kt-3f9a-worker', 'kt-3f9a-worker2'];

export const result = (fields: Partial<Result> = {}): Result => ({
  scenario: 'volumes/busy-mount',
  kubernetes: 'v1.34.3',
  runtime: 'containerd://1.6.20',
  attempt: 1,
  verdict: 'passed',
  reason: '',
  run: 'r1',
  startedAt: at(0),
  seconds: 31.2,
  unchecked: [],
  undecided: [],
  witnesses: [],
  violations: [],
  again: 'kube-teardown run volumes/busy-mount --k8s 1.34.3',
  ...fields,
});

export const violation = (fields: Partial<Violation> = {}): Violation => ({
  invariant: 'rwo-single-mount',
  class: 'known',
  mechanism: 'kubelet-restart-before-unstage',
  upstream: 'https://github.com/kubernetes/kubernetes/issues/121937',
  objects: ['pv/lun-0'],
  at: at(18_400),
  message: 'pv/lun-0 (ReadWriteOnce) was mounted on worker and worker2 at once',
  timeline: [
    { seconds: 12.1, where: FIRST, text: 'unmount refused: target is busy (held by pid 812, sleep)' },
    { seconds: 18.4, where: SECOND, text: 'mounted the volume for pod writer-2' },
  ],
  count: 1,
  ...fields,
});

export const doubleMount = result({
  scenario: 'volumes/busy-mount-kubelet-restart',
  verdict: 'known',
  reason: violation().message,
  violations: [violation()],
  witnesses: [{ what: 'an unmount was refused', seen: true }],
  again: 'kube-teardown run volumes/busy-mount-kubelet-restart --k8s 1.34.3',
});

export const excusedStop: Excused = {
  invariant: 'pod-leaves-terminating',
  objects: ['pod/ns/a'],
  condition: 'kubelet-down',
  seconds: 0.3,
};

export const proving = result({
  checked: { 'pod-leaves-terminating': 1, 'rwo-single-mount': 1 },
  judged: { pods: 1, volumes: 1 },
  excused: [excusedStop],
  unchecked: ['the ledger'],
});

export const hostileResult = (verdict: Result['verdict']) =>
  result({
    ...Object.fromEntries(
      ['scenario', 'title', 'kubernetes', 'runtime', 'reason', 'again'].map((field) => [field, `::${HOSTILE}`]),
    ),
    verdict,
    judged: { pods: 1, volumes: 1 },
    excused: [{ ...excusedStop, objects: [HOSTILE], condition: HOSTILE }],
    unchecked: [`::${HOSTILE}`],
    undecided: [` ::${HOSTILE}`],
    witnesses: [{ what: HOSTILE, seen: false }],
    violations: [
      violation({
        message: HOSTILE,
        mechanism: HOSTILE,
        blame: { side: 'driver', driver: HOSTILE },
        upstream: `javascript:${HOSTILE}`,
        objects: ['pv/lun-0', HOSTILE],
        timeline: [{ seconds: 1, where: HOSTILE, text: HOSTILE }],
      }),
    ],
  });

export function doubleMountHistory(extra: Event[] = []): Event[] {
  const volume = { name: 'lun-0', device: '7:0' };
  const uniqueName = 'kubernetes.io/fc/wwid-0';
  const staged = {
    kind: 'mount',
    id: '900',
    path: '/var/lib/kubelet/plugins/kubernetes.io/fc/wwid-0',
    device: '7:0',
    fs: 'ext4',
  } as const;
  const busy = {
    kind: 'fault',
    id: 'f1',
    name: 'hold-mount-busy',
    run: 'r1',
    node: FIRST,
    volume: 'lun-0',
    detail: 'pid 812 holds lun-0',
  } as const;
  const restart = {
    kind: 'fault',
    id: 'f2',
    name: 'restart-kubelet',
    run: 'r1',
    node: FIRST,
    detail: 'kubelet',
  } as const;
  const status = (t: number, name: string, volumes: string[]): Event => {
    return {
      t,
      kind: 'node',
      record: { uid: name, name, ready: true, kubelet: 'v1.34.3', taints: [], inUse: volumes, attached: volumes },
    };
  };
  const events: Event[] = [
    { t: 0, kind: 'begin', run: 'r1', scenario: doubleMount.scenario, attempt: 1, again: [] },
    { t: 0, kind: 'lease', run: 'r1', nodes: [FIRST, SECOND], namespaces: ['ours'], volumes: ['lun-0'] },
    { t: 0, kind: 'daemon', node: FIRST, daemon: 'kubelet', state: 'running', pid: 200 },
    { t: 10, kind: 'disk', volume: 'lun-0', device: '7:0' },
    {
      t: 20,
      kind: 'volume',
      volume: {
        uid: 'v',
        name: 'lun-0',
        accessModes: ['ReadWriteOnce'],
        plugin: 'fc',
        uniqueName,
        claim: 'ours/lun-0',
      },
    },
    status(1500, FIRST, [uniqueName]),
    { t: 2000, node: FIRST, ...staged },
    ...lifecycle({ name: 'writer-1', namespace: 'ours', node: FIRST, volume, start: 2000, deleteAt: 9000 }),
    ...lifecycle({ name: 'bystander', namespace: 'theirs', node: 'kt-3f9a-worker3', start: 3000, deleteAt: 8000 }),
    { t: 7000, stage: 'begun', ...busy },
    { t: 7300, stage: 'landed', ...busy },
    {
      t: 12_100,
      kind: 'busy',
      node: FIRST,
      path: staged.path,
      device: '7:0',
      holders: [{ pid: 812, command: 'sleep' }],
    },
    { t: 12_200, kind: 'witness', run: 'r1', what: 'an unmount was refused', seen: true },
    { t: 15_000, stage: 'begun', ...restart },
    { t: 15_200, kind: 'daemon', node: FIRST, daemon: 'kubelet', state: 'down' },
    { t: 17_000, kind: 'daemon', node: FIRST, daemon: 'kubelet', state: 'running', pid: 900 },
    { t: 17_050, stage: 'landed', ...restart },
    { t: 17_100, stage: 'healed', ...restart },
    status(17_900, FIRST, []),
    status(18_100, SECOND, [uniqueName]),
    { t: 18_400, node: SECOND, ...staged },
    ...lifecycle({ name: 'writer-2', namespace: 'ours', node: SECOND, volume, start: 18_400 }),
    { t: 26_000, stage: 'healed', ...busy },
    { t: 31_200, kind: 'end', run: 'r1', outcome: 'completed' },
    { t: 40_000, kind: 'close' },
  ];
  return [...events, ...extra].sort((a, b) => a.t - b.t);
}

export const booted: Event = {
  t: 0,
  kind: 'cluster',
  name: 'kt-3f9a',
  kubernetes: 'v1.34.3',
  runtime: '',
  createdAt: at(0),
  nodes: [],
  settings: [],
  flags: [],
};

/** A pod at each interval. Every tenth takes 9 s to delete, and the rest 2 s. */
export function* soakHistory(pods: number, everyMs: number): Generator<Event> {
  yield { t: 0, kind: 'begin', run: 'r1', scenario: 'soak', attempt: 1, again: [], catchAll: true };
  for (const daemon of ['kubelet', 'containerd'] as const)
    yield { t: 0, kind: 'daemon', node: FIRST, daemon, state: 'running', pid: 7 };
  for (let index = 0; index < pods; index++) {
    const start = index * everyMs;
    const processes = ['kubelet', 'containerd', 'agent'].map((name, rank) => {
      const rssBytes = (100 - 25 * rank + (rank === 0 ? (40 * index) / pods : 0) + ((index * 7) % 13)) * 2 ** 20;
      return { name, rssBytes, descriptors: 60 - 15 * rank + (index % 5), cpuSeconds: index };
    });
    const takesMs = index % 10 === 9 ? 9000 : 2000;
    const events = lifecycle({
      name: `pod-${index}`,
      namespace: 'churn',
      node: FIRST,
      start,
      deleteAt: start + 4000,
      takesMs,
    });
    yield* [...events, tick(start + 3000), { t: start, kind: 'usage', node: FIRST, processes } as const].sort(
      (a, b) => a.t - b.t,
    );
  }
  yield { t: pods * everyMs, kind: 'end', run: 'r1', outcome: 'completed' };
}

export function soakResult(pods: number, everyMs: number, blamed: number[]): Result {
  const violations = blamed.map((index) =>
    violation({
      invariant: 'pod-leaves-terminating',
      class: 'violated',
      mechanism: undefined,
      upstream: undefined,
      objects: [`pod/churn/pod-${index}`],
      message: `pod-${index} stayed Terminating`,
      at: at(index * everyMs + 6000),
      timeline: [],
    }),
  );
  return result({
    scenario: 'soak',
    verdict: blamed.length > 0 ? 'violated' : 'passed',
    seconds: (pods * everyMs) / 1000,
    violations,
  });
}
