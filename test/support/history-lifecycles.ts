// Random pod lifecycles, as a correct Kubernetes has them or with one defect planted.
import fc from 'fast-check';
import type { Event } from '../../harness/history/events.ts';
import { WITH_SIDECAR } from './history-pod.ts';
import { History } from './history.ts';

export const DEFECTS = {
  'rwo-single-attach': 'attach',
  'rwo-single-mount': 'mount',
  'in-use-covers-mounts': 'release',
  'no-unmount-under-container': 'unmount',
  'grace-period-honoured': 'overrun',
  'status-tells-truth': 'phase',
  'pod-leaves-terminating': 'stay',
  'nothing-outlives-pod': 'leak',
  'daemons-stay-up': 'crash',
} as const;

type Defect = (typeof DEFECTS)[keyof typeof DEFECTS];

const tenths = (most: number) => fc.integer({ min: 0, max: most * 10 }).map((each) => each / 10);

const lifecycle = fc.record({
  onSecondWorker: fc.boolean(),
  sidecar: fc.boolean(),
  member: fc.boolean(),
  grace: fc.integer({ min: 1, max: 15 }),
  force: fc.boolean(),
  stubborn: fc.boolean(),
  restartsKubelet: fc.boolean(),
  reaction: tenths(3),
  pause: tenths(3),
});

export type Lifecycle = typeof lifecycle extends fc.Arbitrary<infer Value> ? Value : never;

export const lifecycles = fc.array(lifecycle, { minLength: 1, maxLength: 4 });

/** The pods follow each other under one name, on one volume. The defect is planted in the last. */
export function live(plans: Lifecycle[], defect?: Defect): History {
  const h = new History();
  const volume = h.volume();
  for (const [index, plan] of plans.entries()) {
    const has = (wanted: Defect) => defect === wanted && index === plans.length - 1;
    const [on, other] = plan.onSecondWorker ? [h.worker2, h.worker] : [h.worker, h.worker2];
    const owner = plan.member ? { kind: 'StatefulSet', name: 'app' } : undefined;
    const pod = h.running({ on, volume, owner, grace: plan.grace, ...(plan.sidecar && { containers: WITH_SIDECAR }) });
    if (has('attach')) volume.attached(other);
    if (has('mount')) volume.mounted(other);
    if (has('release')) volume.inUse(on, false);
    if (has('unmount')) pod.mounted(false);
    if (has('phase')) pod.update({ phase: 'Pending' });
    if (has('crash')) on.start('containerd');
    h.wait(5 + plan.pause);

    const isForced = plan.force && !has('stay');
    if (isForced) pod.forceDelete();
    else pod.delete();
    h.wait(plan.reaction);
    if (plan.restartsKubelet) on.restart('kubelet');
    pod.signal();
    h.wait(plan.stubborn ? Math.max(2, pod.record.deletionGrace!) : 0.1).wait(has('overrun') ? 50 : 0);
    pod.exit();
    h.wait(0.1);
    pod.stop().showFinished(plan.stubborn ? 137 : 0);
    h.wait(plan.pause).wait(has('stay') ? 80 : 0);
    pod.finish();
    if (has('leak')) pod.holds('cgroup');
    h.wait(plan.pause);
    volume.leave(on);
    h.wait(has('leak') ? 200 : 1);
  }
  return h.wait(5);
}

const FROM_API = new Set<Event['kind']>(['pod', 'node', 'volume']);
const POLLED = new Set<Event['kind']>(['mount', 'container', 'holding']);
const MOST_LAG = { api: 1500, node: 200 };

/** Each observer is late by a share (0 to 1) of what it may be, event by event, and keeps its own order. */
export function withLag(events: Event[], shares: number[]): Event[] {
  const latest = new Map<string, number>();
  const late = events.map((event, index) => {
    const most = FROM_API.has(event.kind) ? MOST_LAG.api : POLLED.has(event.kind) ? MOST_LAG.node : 0;
    if (most === 0 || event.t === 0) return event;
    const observer = 'node' in event ? `${event.node}/${event.kind}` : event.kind;
    const t = Math.max(latest.get(observer) ?? 0, event.t + Math.round(most * shares[index % shares.length]!));
    latest.set(observer, t);
    return { ...event, t };
  });
  return late.sort((a, b) => a.t - b.t);
}
