// When a driver that has just been installed is up.
import { EnvironmentError } from '../../../errors.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { pluginsOf } from '../../../judging/world/drivers.ts';
import { isTerminal, podName } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import type { World } from '../../../judging/world/world.ts';
import { driverPods, isOfDaemonSet, ownerOf, pluginsIn } from '../../scenario/script/driver.ts';
import { NeverSeen, type RunningScript } from '../../scenario/script/running-script.ts';

const NO_IMAGE = /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName)$/;
/** A registry that can be reached has had three tries by then. */
const IMAGE_PATIENCE = 45 * SECOND;

/** `installed` gives the pods that the installation has made. Throws what is still wrong when the time is up. */
export async function untilUp(
  script: RunningScript,
  name: string,
  installed: () => PodState[],
  withinMs: number,
): Promise<void> {
  const { world } = script;
  const obstacle = () => whyNotUp(world, name, installed());
  const hasNoImage = (pod: PodState) => lacksImage(pod) && world.now > pod.firstSeenAt + IMAGE_PATIENCE;
  await script
    .until(`the driver ${name} is up`, () => !obstacle() || installed().some(hasNoImage), withinMs)
    .catch((error: unknown) => {
      if (!(error instanceof NeverSeen)) throw error;
    });
  const cause = obstacle();
  if (cause) throw new EnvironmentError(cause);
}

export function whyNotUp(world: World, name: string, pods: PodState[]): string | undefined {
  const isUp = ({ record }: PodState) => record?.ready === true || record?.phase === 'Succeeded';
  // A second replica may have no node to go to.
  const hasStandIn = (pod: PodState) =>
    !isOfDaemonSet(pod) && pods.some((other) => ownerOf(other) === ownerOf(pod) && isUp(other));
  const down = pods.filter((pod) => !isUp(pod) && !hasStandIn(pod));
  const worst = down.find(lacksImage) ?? down[0];
  if (worst) return describe(worst);
  if (pods.length === 0) return 'its installation made no pod';

  const plugins = pluginsOf(world, name, 'node').filter(({ serving }) => serving);
  if (plugins.length === 0) {
    const others = new Set(pluginsIn(world, 'node').map(({ driver }) => driver));
    return `no node has a plugin of that name${others.size > 0 ? `, only ${[...others].join(' and ')}` : ''}`;
  }
  const owners = driverPods(world, 'node', name).map(ownerOf);
  const siblings = pods.filter((pod) => owners.includes(ownerOf(pod)) && !isTerminal(pod.record?.phase) && pod.node);
  for (const { node } of [...siblings, ...plugins]) {
    const plugin = plugins.find((each) => each.node === node);
    if (!plugin) return `it has not registered on ${node!.name}`;
    if (!plugin.recorded) return `its calls on ${node!.name} cannot be recorded`;
    if (plugin.stages === undefined) return `it does not answer NodeGetCapabilities on ${node!.name}`;
  }
  const silent = pluginsOf(world, name, 'controller').find(
    ({ serving, attaches }) => serving && attaches === undefined,
  );
  return silent && `it does not answer ControllerGetCapabilities on ${silent.node.name}`;
}

export const lacksImage = ({ record }: PodState): boolean =>
  record?.containers.some(({ reason = '' }) => NO_IMAGE.test(reason)) ?? false;

function describe(pod: PodState): string {
  if (!pod.node) return `pod ${podName(pod)} has no node`;
  const { containers, phase } = pod.record!;
  const stuck =
    containers.find(({ reason = '' }) => NO_IMAGE.test(reason)) ??
    containers.find(({ state, reason }) => state !== 'running' && reason !== 'Completed');
  if (!stuck) return `pod ${podName(pod)} is ${phase}, and not Ready`;
  const hint = lacksImage(pod) ? '. Nodes pull nothing: list each image under Install.images' : '';
  return `container ${stuck.name} of pod ${podName(pod)} is not running (${stuck.reason ?? phase})${hint}`;
}
