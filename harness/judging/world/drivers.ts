// Other people's CSI drivers: where each is served, and from when its calls are seen. The harness's own has no entry.
import type { Event, EventOf } from '../../history/events.ts';
import { Conditions } from './conditions.ts';
import { podsDeclaring, volumesOf } from './queries.ts';
import type { NodeState, VolumeState } from './state.ts';
import type { World } from './world.ts';

type Role = EventOf<'plugin'>['role'];

export interface PluginState extends Omit<EventOf<'plugin'>, 'node'> {
  node: NodeState;
}

export interface DriverState {
  name: string;
  plugins: PluginState[];
  /** Whether its controller is away, and by each node's name whether its plugin there is. */
  conditions: Conditions;
  onNode: Map<string, Conditions>;
  /** When a call may last have been missed: one to its controller, or by a node's name one to its plugin there. */
  missedUntil: Map<string | undefined, number>;
}

const CSI_NAME = /^kubernetes\.io\/csi\/([^^]+)\^/;

export const driverNameOf = ({ record }: VolumeState): string | undefined =>
  CSI_NAME.exec(record?.uniqueName ?? '')?.[1];

export const driverOf = (world: World, volume: VolumeState): DriverState | undefined =>
  world.drivers.size > 0 ? world.drivers.get(driverNameOf(volume) ?? '') : undefined;

export const pluginsOf = (world: World, driver: string, role: Role): PluginState[] =>
  world.drivers.get(driver)?.plugins.filter((each) => each.role === role) ?? [];

export const nodePluginOf = (world: World, node: string, driver: string): PluginState | undefined =>
  pluginsOf(world, driver, 'node').findLast((each) => each.node.name === node);

export const nodeIdOf = (world: World, node: string, driver: string): string | undefined =>
  nodePluginOf(world, node, driver)?.nodeId;

export function applyPlugin(world: World, event: EventOf<'plugin'>): void {
  const { t, driver: name, role, socket, serving, recorded } = event;
  const node = world.node(event.node);
  const driver: DriverState = world.drivers.get(name) ?? {
    name,
    plugins: [],
    conditions: new Conditions(),
    onNode: new Map(),
    missedUntil: new Map(),
  };
  world.drivers.set(name, driver);
  const before = driver.plugins.find((each) => each.node === node && each.role === role && each.socket === socket);
  // Each new pod may have a socket of its own, and one that serves stands in for all that no longer do.
  const isReplaced = (each: PluginState) =>
    serving && !each.serving && !each.recorded && each.role === role && (role === 'controller' || each.node === node);
  const { nodeId = before?.nodeId, stages = before?.stages, attaches = before?.attaches } = event;
  driver.plugins = driver.plugins.filter((each) => each !== before && !isReplaced(each));
  driver.plugins.push({ ...event, node, nodeId, stages, attaches });
  if (recorded !== before?.recorded) driver.missedUntil.set(role === 'node' ? node.name : undefined, t);

  if (before && before.serving !== serving) {
    const part = role === 'node' ? 'node plugin' : 'controller';
    node.timeline.add(t, node.name, `the ${part} of ${name} ${serving ? 'is back' : 'went away'}`);
    // Even if another replica is there, it must first be elected.
    if (role === 'controller' && !serving) driver.conditions.touch('controller-away', t);
  }
  reviewDrivers(world, node);
}

/** To be called when a node's plugins, its power or its reach of the API server may have changed. */
export function reviewDrivers(world: World, node: NodeState): void {
  const holds = (each: NodeState, name: 'partition' | 'node-off') => each.conditions.until(name) === Infinity;
  for (const { name, plugins, conditions, onNode } of world.drivers.values()) {
    if (holds(node, 'node-off'))
      for (const plugin of plugins) if (plugin.node === node) plugin.serving = plugin.recorded = false;
    const here = pluginsOf(world, name, 'node').filter((each) => each.node === node);
    if (here.length > 0 && !onNode.has(node.name)) onNode.set(node.name, new Conditions());
    onNode.get(node.name)?.set('driver-down', 'agent', !here.some(({ serving }) => serving), world.now);
    const controllers = pluginsOf(world, name, 'controller');
    const isAway = controllers.every((each) => !each.serving || holds(each.node, 'partition'));
    conditions.set('controller-away', 'agent', controllers.length > 0 && isAway, world.now);
  }
}

/** When the volume's driver was last down on the node: Infinity while it is, and -Infinity if it never was. */
export const driverDownUntil = (world: World, volume: VolumeState, node: NodeState): number =>
  Math.max(
    node.conditions.until('driver-down'),
    driverOf(world, volume)?.onNode.get(node.name)?.until('driver-down') ?? -Infinity,
  );

/** When a call for the volume on this node, or an attach or a detach, may last have been missed. */
export function callsMissedUntil(world: World, volume: VolumeState, node: NodeState, role: Role): number {
  const blindUntil = ({ conditions }: { conditions: Conditions }) => conditions.until('observer-blind');
  const driver = driverOf(world, volume);
  // The harness attaches for its own driver, so its absence loses those calls.
  if (!driver) return blindUntil(role === 'node' ? node : world);
  const plugins = pluginsOf(world, driver.name, role).filter((each) => role === 'controller' || each.node === node);
  if (!plugins.some(({ recorded }) => recorded) || plugins.some(({ serving, recorded }) => serving && !recorded))
    return Infinity;
  const missedUntil = driver.missedUntil.get(role === 'node' ? node.name : undefined) ?? -Infinity;
  return Math.max(missedUntil, ...plugins.map((each) => blindUntil(each.node)));
}

/** A call to another's driver with the names that Kubernetes has for its volume and its node, as far as they are known. */
export function inKubernetesTerms(world: World, event: Event): Event {
  if (event.kind !== 'call' || event.driver === undefined || !/(ublish|[Ss]tage)Volume$/.test(event.method))
    return event;
  const { driver, handle, nodeId } = event;
  const isAttach = nodeId !== undefined;
  const named = pluginsOf(world, driver, 'node').filter((each) => each.nodeId === nodeId);
  const [node, other] = isAttach ? new Set(named.map((each) => each.node)) : [world.node(event.node)];
  if (!node || other) return event;
  const uniqueName = `kubernetes.io/csi/${driver}^${handle}`;
  const volumes = [...world.volumes.values()].filter(({ record }) => record?.uniqueName === uniqueName);
  const pod = world.pods.get(event.pod ?? '');
  const isWanted = (each: VolumeState) =>
    pod ? volumesOf(world, pod).includes(each) : podsDeclaring(world, [each], node).length > 0;
  const volume = (volumes.length > 1 && volumes.findLast(isWanted)) || volumes.at(-1);
  if (!volume) return event;
  return { ...event, volume: volume.name, ...(isAttach && { node: node.name, via: event.node }) };
}

/** A call that names no known volume or node is missing from some volume's record. An inline volume is only published. */
export function noteUnplacedCall(world: World, { t, driver, volume, method, node }: EventOf<'call'>): void {
  if (driver === undefined || volume !== undefined) return;
  if (/^Controller(Unp|P)ublish/.test(method)) world.drivers.get(driver)?.missedUntil.set(undefined, t);
  if (/^Node(Uns|S)tage/.test(method)) world.drivers.get(driver)?.missedUntil.set(node, t);
}
