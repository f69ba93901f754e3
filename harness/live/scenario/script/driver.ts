// What is known of the driver that --driver has installed.
import { pluginsOf, type PluginState } from '../../../judging/world/drivers.ts';
import { isTerminal } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import type { World } from '../../../judging/world/world.ts';
import type { Capability } from './capabilities.ts';
import { Skip } from './skip.ts';

/** Plain data, which the cluster keeps for whoever takes it over. */
export interface Driver {
  name: string;
  storageClass: string;
  size: string;
  accessModes: string[];
  /** The workers that can use its volumes. */
  workers: string[];
  /** The owners of its other pods that no DaemonSet runs, such as a storage server's, by uid. */
  servers?: string[];
  /** Why not, for each thing that it cannot do. */
  lacks: Partial<Record<Capability, string>>;
}

/** Without a driver, volumes are the suite's own. */
export function whyUnable(driver: Driver | undefined, needs: readonly Capability[] = []): string | undefined {
  if (!driver) return needs.includes('controller') ? "the suite's own driver has no controller to disturb" : undefined;
  const reasons = needs.flatMap((need) => driver.lacks[need] ?? []);
  return reasons.length > 0 ? `the driver ${reasons.join(', and ')}` : undefined;
}

export function skipUnlessAble(driver: Driver | undefined, needs: Capability[]): void {
  const reason = whyUnable(driver, needs);
  if (reason) throw new Skip(reason);
}

export type Role = PluginState['role'];

/** Of that driver, or with no name of every third party's. */
export const pluginsIn = (world: World, role: Role, name?: string): PluginState[] =>
  (name === undefined ? [...world.drivers.keys()] : [name]).flatMap((each) => pluginsOf(world, each, role));

export function driverPods(world: World, role: Role, name?: string): PodState[] {
  const uids = new Set(pluginsIn(world, role, name).flatMap(({ pods }) => pods));
  return [...uids]
    .flatMap((uid) => world.pods.get(uid) ?? [])
    .filter(({ record, node, goneAt }) => record && node && goneAt === undefined);
}

export const isOfDaemonSet = ({ record }: PodState): boolean => record?.owner?.kind === 'DaemonSet';

export const ownerOf = ({ record, uid }: PodState): string => record?.owner?.uid ?? uid;

/** Its controller or a storage server runs there now, and serves every volume on every node. */
export function servesAllFrom(world: World, { name, servers = [] }: Driver, node: string): boolean {
  const controllers = driverPods(world, 'controller', name).filter((pod) => !isOfDaemonSet(pod));
  return [...world.pods.values()].some(
    (pod) =>
      pod.node?.name === node &&
      pod.goneAt === undefined &&
      !isTerminal(pod.record?.phase) &&
      (controllers.includes(pod) || servers.includes(ownerOf(pod))),
  );
}
