// CRI and CSI calls.
import { SECOND } from '../kubernetes/timers.ts';
import type { ConditionName } from './conditions.ts';
import { podName } from './queries.ts';
import type { Call, PodState } from './state.ts';
import type { World } from './world.ts';

const KEPT_STARTS = 64;
const KEPT_EARLY_STOPS = 16;
/** A rule that answers at once has held nothing up. */
const HELD_FOR = 1 * SECOND;

/** What a failure of each call keeps Kubernetes from doing. RemovePodSandbox and RemoveContainer are absent on purpose. */
const CONDITION_WHEN_FAILING: Record<string, ConditionName | undefined> = {
  StopContainer: 'stop-failing',
  StopPodSandbox: 'stop-failing',
  ContainerStatus: 'status-failing',
  PodSandboxStatus: 'status-failing',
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
  if (pod) {
    pod.node ??= node;
    noteForPod(pod, call, failed);
    if (call.container && call.method.includes('PodSandbox')) node.sandboxOwners.set(call.container, pod.uid);
  }
  if (call.stage !== 'end') return;

  if (volume) world.placement(volume, node).calls.set(call.method, call);
  if (!failed) return;
  if (!pod && !volume) node.failedCalls.set(call.method, call);
  // The kubelet asks after every container that it has just removed.
  const routine = call.code === 'NotFound' && call.rule === undefined && pod?.calls.has('RemoveContainer');
  if (!routine) (volume ?? pod ?? node).timeline.add(call.t, node.name, describeFailure(call));
  // NotFound says that the thing is already gone, which stops no correct caller.
  const condition = call.code === 'NotFound' && call.api === 'cri' ? undefined : CONDITION_WHEN_FAILING[call.method];
  if (condition) for (const each of [pod, volume]) each?.conditions.touch(condition, call.t);
}

export const describeFailure = ({ method, code, effect }: Call): string =>
  `${method} ${effect ? 'took effect but ' : ''}answered ${code}`;

function noteForPod(pod: PodState, call: Call, failed: boolean): void {
  pod.changedAt = call.t;
  let calls = pod.calls.get(call.method);
  if (!calls) pod.calls.set(call.method, (calls = { begun: undefined, ended: undefined, failed: undefined }));
  if (call.stage === 'end') calls.ended = call;
  if (failed) calls.failed = call;
  if (call.method.startsWith('Stop')) noteFailedStops(pod, call);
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

function noteFailedStops(pod: PodState, call: Call): void {
  const failed = call.stage === 'end' && call.code !== 'OK' && !call.effect;
  for (const container of pod.containers) {
    if (call.method === 'StopContainer') {
      if (call.container === container.id) container.stopFailed = failed;
    } else if (call.stage === 'begin' && container.stopFailed && container.diedAt === undefined) {
      container.sandboxStop = call;
      pod.timeline.add(
        call.t,
        call.node,
        `kubelet stops the sandbox of ${podName(pod)}, with ${container.name} still in it`,
      );
    } else if (failed && container.sandboxStop?.id === call.id) container.sandboxStop = undefined;
  }
}

function trackHold(world: World, call: Call): void {
  if (call.stage === 'begin' || (call.stage === 'end' && world.caught.size === 0)) return;
  const key = `${call.node}/${call.id}`;
  endHold(world, key, call.t);
  if (call.stage !== 'caught') return;
  world.caught.set(key, call);
  for (const { conditions } of heldUpBy(world, call)) conditions.set(excuseFor(call), key, true, call.t);
}

/** A call that has been let go can last much longer, as a stop does, and that time excuses nothing. */
export function endHoldsOf(world: World, rule: string, t: number): void {
  for (const [key, call] of world.caught) if (call.rule === rule) endHold(world, key, t);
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

const heldUpBy = (world: World, { pod = '', volume = '' }: Call) =>
  [world.pods.get(pod), world.volumes.get(volume)].filter((each) => each !== undefined);

/** A pod's removal does not wait for an unstage or a detach, so holding them excuses only what their failure does. */
const excuseFor = ({ method }: Call): ConditionName =>
  CONDITION_WHEN_FAILING[method] === 'unstage-failing' ? 'unstage-failing' : 'call-held';
