// CRI and CSI calls.
import type { EventOf } from '../../history/events.ts';
import { SECOND, STATUS_PERIOD, VOLUME_BACKOFF } from '../kubernetes/timers.ts';
import type { ConditionName, Conditions } from './conditions.ts';
import { driverOf, noteUnplacedCall } from './drivers.ts';
import { podName } from './queries.ts';
import type { Call, NodeState, Placement, PodState } from './state.ts';
import type { World } from './world.ts';

const KEPT_STARTS = 64;
const KEPT_EARLY_STOPS = 16;
/** A rule that answers at once has held nothing up. */
const HELD_FOR = 1 * SECOND;

/** What a failure of each call keeps Kubernetes from doing. One that names no pod or volume holds up its whole node. */
const CONDITION_WHEN_FAILING: Record<string, ConditionName | undefined> = {
  StopContainer: 'stop-failing',
  StopPodSandbox: 'stop-failing',
  ContainerStatus: 'status-failing',
  PodSandboxStatus: 'status-failing',
  ListContainers: 'status-failing',
  ListPodSandbox: 'status-failing',
  Status: 'status-failing',
  Version: 'status-failing',
  RemoveContainer: 'collection-failing',
  RemovePodSandbox: 'collection-failing',
  NodeGetCapabilities: 'driver-down',
  NodeGetInfo: 'driver-down',
  NodeUnpublishVolume: 'unpublish-failing',
  NodeUnstageVolume: 'unstage-failing',
  ControllerUnpublishVolume: 'unstage-failing',
  ControllerPublishVolume: 'set-up-failing',
  NodeStageVolume: 'set-up-failing',
  NodePublishVolume: 'set-up-failing',
};

export function applyCall(world: World, call: Call): void {
  const node = world.node(call.node);
  const pod = call.pod === undefined ? node.containers.get(call.container ?? '')?.pod : world.pod(call.pod);
  const volume = call.volume === undefined ? undefined : world.volume(call.volume);
  const failed = call.stage === 'end' && call.code !== 'OK';
  trackHold(world, call);
  noteUnplacedCall(world, call);
  if (pod) {
    pod.node ??= node;
    if (call.stage === 'begin') noteWatchWorks(world, node, pod, call);
    noteForPod(pod, call, failed);
    if (call.container && call.method.includes('PodSandbox')) node.sandboxOwners.set(call.container, pod.uid);
  }
  // A rule that keeps no call waiting changes its answer.
  if (call.heldMs === 0 && /Status$|^List/.test(call.method)) (pod ?? node).misinformedAt = call.t;
  if (call.stage !== 'end') return;

  if (volume) noteForPlacement(world.placement(volume, node), call);
  if (!failed) return;
  if (!pod && !volume) node.failedCalls.set(call.method, call);
  if (call.method === 'NodeGetCapabilities') noteFailedRetries(world, node, call);
  if (!isRoutine(call, pod)) (volume ?? pod ?? node).timeline.add(call.t, node.name, describeFailure(call));
  // NotFound says that the thing is already gone, which stops no correct caller.
  const condition = call.code === 'NotFound' && call.api === 'cri' ? undefined : CONDITION_WHEN_FAILING[call.method];
  if (!condition) return;
  const isProvoked = call.rule !== undefined || [...world.faults.values()].some((fault) => concerns(fault, call));
  for (const { conditions } of heldUpBy(world, call, pod)) conditions.touch(condition, call.t, isProvoked);
}

/** The kubelet asks after every container that it has just removed. */
export const isRoutine = ({ api, code, rule }: Call, pod: PodState | undefined): boolean =>
  api === 'cri' && code === 'NotFound' && rule === undefined && pod?.calls.has('RemoveContainer') === true;

/** A CNI plugin that is made to fail has no rule in the call that it fails. */
const concerns = ({ node, pod, volume, name }: EventOf<'fault'>, call: Call): boolean =>
  node === call.node && (pod ? pod === call.pod : volume ? volume === call.volume : name === 'catch-calls');

/** The kubelet starts a pod that was made, or stops one that was deleted, after its watch broke. */
function noteWatchWorks(world: World, node: NodeState, pod: PodState, { t, method }: Call): void {
  const isFirst = !pod.calls.has(method) && pod.record && !pod.record.mirrorOf && !pod.blind;
  const newsAt = method === 'RunPodSandbox' ? pod.firstSeenAt : method === 'StopContainer' && pod.deletions[0]?.t;
  if (!isFirst || typeof newsAt !== 'number') return;
  const breaks = [
    [world.conditions, 'api-down'],
    [world.conditions, 'api-paused'],
    [node.conditions, 'partition'],
  ] as const;
  const endedAt = Math.max(...breaks.map(([conditions, name]) => conditions.until(name)));
  const beganAt = Math.max(...breaks.map(([conditions, name]) => conditions.episode(name)?.from ?? -Infinity));
  if (endedAt <= t && node.watchRecoveredAt < endedAt && newsAt >= beganAt) node.watchRecoveredAt = t;
}

/** The kubelet asks for the driver's capabilities before each stage and each publish. */
function noteFailedRetries(world: World, node: NodeState, { t, driver }: Call): void {
  for (const volume of world.volumes.values())
    if (driverOf(world, volume)?.name === driver) noteFailedRetry(world, volume.placements.get(node.name), t);
}

export function noteFailedRetry(world: World, placement: Placement | undefined, t: number): void {
  const dueAgain = (method: string) => {
    const call = placement?.calls.get(method);
    return call && call.code !== 'OK' && t - call.t <= VOLUME_BACKOFF + STATUS_PERIOD ? call : undefined;
  };
  const [stage, publish] = [dueAgain('NodeStageVolume'), dueAgain('NodePublishVolume')];
  if (stage) placement!.unrepeatedStage = stage;
  const pod = world.pods.get(publish?.pod ?? '');
  if (pod) pod.unrepeatedPublish = publish;
}

export const describeFailure = ({ method, code, effect }: Call): string =>
  `${method} ${effect ? 'took effect but ' : ''}answered ${code}`;

function noteForPlacement(placement: Placement, call: Call): void {
  placement.calls.set(call.method, call);
  // Nobody knows the effect of a call that another's driver timed out on, or died with.
  if (call.method === 'NodeStageVolume' && (call.effect ?? call.driver)) placement.effectiveStage = call;
}

function noteForPod(pod: PodState, call: Call, failed: boolean): void {
  pod.changedAt = call.t;
  if (call.stage === 'begin' && call.volume === pod.unrepeatedPublish?.volume) pod.unrepeatedPublish = undefined;
  let calls = pod.calls.get(call.method);
  if (!calls) pod.calls.set(call.method, (calls = { begun: undefined, ended: undefined, failed: undefined }));
  if (call.stage === 'end') calls.ended = call;
  if (failed) calls.failed = call;
  if (call.method === 'StopContainer') noteStopAnswer(pod, call);
  if (call.method === 'StopPodSandbox') noteSandboxStop(pod, call);
  if (call.method === 'ExecSync') noteHook(pod, call);
  if (call.stage !== 'begin') return;

  calls.begun = call;
  if (call.method === 'StartContainer' && pod.started.push(call.container ?? '') > KEPT_STARTS) pod.started.shift();
  if (call.method !== 'StopContainer') return;
  const container = pod.containers.find(({ id, diedAt }) => id === call.container && diedAt === undefined);
  if (!container) return void (pod.earlyStops = [...(pod.earlyStops ?? []), call].slice(-KEPT_EARLY_STOPS));
  container.firstStop ??= call;
  container.lastStop = call;
  pod.timeline.add(
    call.t,
    call.node,
    `kubelet stops container ${container.name} of ${podName(pod)}, allowing ${call.timeout ?? 0} s`,
  );
}

function noteSandboxStop(pod: PodState, call: Call): void {
  for (const container of pod.containers) {
    if (didNothing(call) && container.forcedBy?.id === call.id) container.forcedBy = undefined;
    if (call.stage !== 'begin' || container.diedAt !== undefined) continue;
    if (call.container !== undefined && container.sandboxId === call.container) container.sandboxStoppedAt ??= call.t;
    if (!container.stopFailed) continue;
    container.forcedBy = call;
    pod.timeline.add(
      call.t,
      call.node,
      `kubelet stops the sandbox of ${podName(pod)}, with ${container.name} still in it`,
    );
  }
}

/** A probe's ExecSync has no `begin`. */
function noteHook(pod: PodState, call: Call): void {
  const container = pod.containers.find(({ id }) => id === call.container);
  // Before 1.22 one kubelet may run it twice at once.
  const isRunning =
    container?.hook && !container.hook.ended && container.hook.begun.t >= container.node.kubeletRestartedAt;
  if (call.stage === 'begin' && container && !container.firstStop && !isRunning) container.hook = { begun: call };
  if (call.stage === 'end' && container?.hook?.begun.id === call.id) container.hook.ended = call;
}

function noteStopAnswer(pod: PodState, call: Call): void {
  for (const container of pod.containers) {
    if (call.container !== container.id) continue;
    container.stopAnswer = call.stage === 'end' ? call : undefined;
    container.stopFailed = didNothing(call);
  }
}

const didNothing = (call: Call): boolean => call.stage === 'end' && call.code !== 'OK' && !call.effect;

function trackHold(world: World, call: Call): void {
  if (call.stage === 'begin' || (call.stage === 'end' && world.caught.size === 0)) return;
  const key = `${call.node}/${call.id}`;
  endHold(world, key, call.t);
  if (call.stage !== 'caught' || call.heldMs === 0) return;
  world.caught.set(key, call);
  for (const { conditions } of heldUpBy(world, call)) conditions.set(excuseFor(call), key, true, call.t);
}

/** A call that has been let go can last much longer, as a stop does, and that time excuses nothing. */
export function endHoldsOf(world: World, rule: string, t: number): void {
  for (const [key, call] of world.caught) if (call.rule === rule) endHold(world, key, t);
}

export function endDelays(world: World): void {
  for (const [key, { t, heldMs = Infinity }] of world.caught)
    if (t + heldMs <= world.now) endHold(world, key, t + heldMs);
}

function endHold(world: World, key: string, t: number): void {
  const caught = world.caught.get(key);
  if (!caught) return;
  world.caught.delete(key);
  for (const { conditions } of heldUpBy(world, caught)) {
    if (t - caught.t < HELD_FOR) conditions.retract(excuseFor(caught), key);
    else conditions.set(excuseFor(caught), key, false, t);
  }
}

function heldUpBy(world: World, call: Call, pod = world.pods.get(call.pod ?? '')): { conditions: Conditions }[] {
  const named = [pod, world.volumes.get(call.volume ?? '')].filter((each) => each !== undefined);
  const isOfNode = [call.container, call.pod, call.volume, call.handle].every((name) => name === undefined);
  return isOfNode && CONDITION_WHEN_FAILING[call.method] ? [world.node(call.node)] : named;
}

/** A pod's removal does not wait for an unstage or a detach, so holding them excuses only what their failure does. */
function excuseFor({ method }: Call): ConditionName {
  const whenFailing = CONDITION_WHEN_FAILING[method];
  return whenFailing === 'unstage-failing' || whenFailing === 'driver-down' ? whenFailing : 'call-held';
}
