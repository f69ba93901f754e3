// What runs on a node, and what is done to it.
import type { Daemon, EventOf } from '../../history/events.ts';
import { daemonName } from '../kubernetes/runtime.ts';
import { endHoldsOf } from './apply-calls.ts';
import type { ConditionName } from './conditions.ts';
import { isFirstLook, podName } from './queries.ts';
import type { ContainerState, NodeState } from './state.ts';
import type { World } from './world.ts';

const KEPT_DEAD_CONTAINERS = 12;

const CONDITION_WHEN_DOWN: Record<Daemon, { name: ConditionName; of: 'node' | 'cluster' } | undefined> = {
  kubelet: { name: 'kubelet-down', of: 'node' },
  containerd: { name: 'runtime-down', of: 'node' },
  'kube-apiserver': { name: 'api-down', of: 'cluster' },
  etcd: { name: 'api-down', of: 'cluster' },
  'kube-controller-manager': { name: 'controllers-down', of: 'cluster' },
  'kube-scheduler': undefined,
};

export function applyContainer(world: World, event: EventOf<'container'>): void {
  const { t, id, name, pid, devices = [] } = event;
  const node = world.node(event.node);
  const known = node.containers.get(id);
  if (event.gone) return known && bury(known, t);
  if (known) return void (known.devices = devices);

  const pod = world.pod(event.pod);
  // A pod that is deleted while starting can be stopped between two of the agent's looks.
  const stops = pod.earlyStops?.filter((call) => call.container === id) ?? [];
  const spec = pod.record?.containers.find((each) => each.name === name);
  const sandbox =
    name === undefined
      ? undefined
      : pod.containers.findLast((each) => each.name === undefined && each.id === (event.sandbox ?? each.id));
  const container: ContainerState = {
    id,
    pod,
    node,
    name,
    spec,
    pid,
    devices,
    startedAt: t,
    startedUnder: node.kubelet,
    diedAt: undefined,
    lost: undefined,
    firstStop: stops[0],
    lastStop: stops.at(-1),
    stopAnswer: undefined,
    stopFailed: undefined,
    forcedBy: undefined,
    sandboxStoppedAt: undefined,
    readiness: undefined,
    passedStartup: undefined,
    exit: undefined,
    sandbox,
    sandboxId: name === undefined ? id : (event.sandbox ?? sandbox?.id),
    hook: undefined,
  };
  pod.node ??= node;
  pod.containers.push(container);
  pod.changedAt = t;
  node.containers.set(id, container);
  if (name === undefined) node.sandboxOwners.set(id, pod.uid);
  else
    pod.timeline.add(
      t,
      node.name,
      `container ${name} of ${podName(pod)} ${isFirstLook(world, node) ? 'had already ' : ''}started`,
    );
}

function bury(container: ContainerState, t: number): void {
  const { pod, node, name } = container;
  container.diedAt = pod.changedAt = t;
  container.diedUnder = node.kubelet;
  container.lost = node.conditions.until('node-off') === Infinity;
  node.containers.delete(container.id);
  if (name !== undefined) pod.timeline.add(t, node.name, `container ${name} of ${podName(pod)} ended`);
  else if (pod.deletions.length === 0) pod.timeline.add(t, node.name, `the sandbox of ${podName(pod)} ended`);
  const dead = pod.containers.filter(({ diedAt }) => diedAt !== undefined).sort((a, b) => a.diedAt! - b.diedAt!);
  if (dead.length > KEPT_DEAD_CONTAINERS) pod.containers.splice(pod.containers.indexOf(dead[0]!), 1);
}

export function applyHolding(world: World, event: EventOf<'holding'>): void {
  const { t, what, id, pod, sandbox } = event;
  const node = world.node(event.node);
  const key = `${what}/${id}`;
  if (event.gone) return void node.holdings.delete(key);
  const known = node.holdings.get(key);
  node.holdings.set(key, { what, id, pod, sandbox, since: known && known.sandbox === sandbox ? known.since : t });
  if (pod === undefined) return;
  world.pod(pod).node ??= node;
  world.pod(pod).hasHeld = true;
  if (what === 'sandbox') node.sandboxOwners.set(id, pod);
}

export function applyDaemon(world: World, { t, daemon, state, pid, ...event }: EventOf<'daemon'>): void {
  const node = world.node(event.node);
  const before = node.daemons.get(daemon);
  if (before?.state === state && before.pid === pid) return;
  node.daemons.set(daemon, { state, pid });
  // After a reboot it may well have the same pid.
  if (daemon === 'kubelet' && pid !== undefined && before?.pid !== pid) node.kubelet = { pid };
  const restarted = before !== undefined && state !== 'down' && (before.state === 'down' || before.pid !== pid);

  const condition = CONDITION_WHEN_DOWN[daemon];
  const affected = condition?.of === 'node' ? node : world;
  const isServed = reviewDaemon(world, node, daemon, t);
  // Its clients, or its lease, must pass to another instance.
  const failsOver = isServed && state !== 'running' && before?.state === 'running';
  if (condition && (restarted || failsOver)) affected.conditions.touch(condition.name, t);
  const change = restarted ? 'restarted' : { running: 'resumed', paused: 'paused', down: 'stopped' }[state];
  if (before) affected.timeline.add(t, node.name, `${daemonName(world.runtime, daemon)} ${change}`);
  if (restarted && daemon === 'kubelet') noteKubeletRestart(node, world);
}

/** A control plane can have several instances, and is down only while none that is observed runs. Gives whether one does. */
function reviewDaemon(world: World, node: NodeState, daemon: Daemon, t: number): boolean {
  const condition = CONDITION_WHEN_DOWN[daemon];
  if (!condition) return false;
  const [{ conditions }, hosts] = condition.of === 'node' ? [node, [node]] : [world, [...world.nodes.values()]];
  const states = hosts.flatMap(({ daemons }) => daemons.get(daemon)?.state ?? []);
  const isServed = states.includes('running');
  const isPausedApi = condition.name === 'api-down' && !isServed && states.includes('paused');
  if (condition.name === 'api-down') conditions.set('api-paused', daemon, isPausedApi, t);
  conditions.set(condition.name, daemon, states.length > 0 && !isServed && !isPausedApi, t);
  return isServed;
}

/** In a cluster that exists, a node's agent goes with its Node, and nothing more is known of its daemons. */
export function applyDeparture(world: World, { t, record }: EventOf<'node'>): void {
  const node = world.node(record.name);
  node.leftAt = t;
  for (const daemon of node.daemons.keys()) {
    node.daemons.delete(daemon);
    reviewDaemon(world, node, daemon, t);
  }
}

export function applyKubeletConfig(world: World, config: EventOf<'kubelet'>): void {
  const node = world.node(config.node);
  if (node.kubelet.pid !== config.pid) return;
  node.kubelet.config = config;
  for (const { pod } of node.containers.values()) pod.changedAt = config.t;
}

function noteKubeletRestart(node: NodeState, world: World): void {
  node.kubeletRestartedAt = world.now;
  for (const { volume } of node.mounts.values()) {
    if (!volume) continue;
    const placement = world.placement(volume, node);
    const pods = [...placement.mounts].flatMap(({ of }) => (of?.primary ? of.pod : []));
    const derived = [...placement.mounts].some(({ of }) => of?.primary === false);
    // Once the kubelet has let go of a mounted volume, a later restart is not what made it do so.
    const wasUnstaged = pods.length === 0 && (placement.unstagedAt ?? -Infinity) > placement.remountedAt;
    const wasReleased = (placement.releasedAt ?? Infinity) <= world.now - node.uncertaintyMs;
    if (!wasReleased && !wasUnstaged) placement.restart = { t: world.now, pods, derived };
  }
}

export function applyPower(world: World, { t, on, ...event }: EventOf<'power'>): void {
  const node = world.node(event.node);
  node.conditions.set('node-off', 'power', !on, t);
  node.timeline.add(t, node.name, on ? 'booted' : 'lost power');
  if (on) node.bootedAt = t;
  else node.conditions.set('partition', 'agent', false, t);
}

export function applyReachability(world: World, { t, reachable, ...event }: EventOf<'reachability'>): void {
  const node = world.node(event.node);
  const wasCutOff = node.conditions.until('partition') === Infinity;
  node.conditions.set('partition', 'agent', !reachable, t);
  if (wasCutOff === reachable)
    node.timeline.add(t, node.name, `${reachable ? 'reaches' : 'cannot reach'} the API server`);
}

export function applyFault(world: World, fault: EventOf<'fault'>): void {
  const { t, id, stage } = fault;
  if (stage === 'healed') world.faults.delete(id);
  else world.faults.set(id, fault);
  if (stage === 'healed') endHoldsOf(world, id, t);
  const node = fault.node === undefined ? undefined : world.node(fault.node);
  if (fault.partitions) node?.conditions.set('partition', id, stage !== 'healed', t);
  if (fault.stopsDriver) node?.conditions.set('driver-down', id, stage !== 'healed', t);
  // A daemon's own events tell of the faults on it.
  if (stage === 'begun' || fault.daemons) return;
  const target = world.volumes.get(fault.volume ?? '') ?? world.pods.get(fault.pod ?? '') ?? node ?? world;
  target.timeline.add(t, fault.node ?? 'api', `${stage === 'landed' ? 'fault' : 'healed'}: ${fault.detail}`);
}

export function applyGap(world: World, { t, source, open }: EventOf<'gap'>): void {
  const blind = source === 'api' ? world : world.node(source);
  blind.conditions.set('observer-blind', source, open, t);
  blind.conditions.touch('observer-blind', t);
}
