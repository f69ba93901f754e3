// Names what keeps a pod or a volume from going on, from the outermost cause inwards.
import { describeFailure, isRoutine } from '../world/apply-calls.ts';
import { describeBusy } from '../world/apply-mounts.ts';
import { holdingsOf, liveContainers, mountsOf } from '../world/queries.ts';
import type { Call, MountState, NodeState, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';

export function blockerOf(world: World, pod: PodState): string {
  const { record, node } = pod;
  const finalizers = record?.finalizers?.length ? `it has the finalizer ${record.finalizers.join(', ')}` : undefined;
  // With a grace of 0 the kubelet has done its part, or was told that it need not.
  if (finalizers && (record?.deletionGrace === 0 || !node)) return finalizers;
  const outage = node && outageOf(node);
  if (outage) return outage;

  const [container] = liveContainers(pod);
  const [mount] = mountsOf(pod);
  const reasons = [
    container && `container ${container.name} still runs (pid ${container.pid} on ${node?.name})`,
    failingCall(
      [...pod.calls.values()].map(({ ended }) => ended).filter((call) => call && !isRoutine(call, pod)),
      pod.deletions[0]?.t ?? 0,
    ),
    !container && mount && describeMount(world, node!, mount),
  ].filter(Boolean);
  if (reasons.length > 0) return reasons.join('; ');
  if (holdingsOf(pod).some(({ what }) => what === 'cgroup')) return `its cgroup is still on ${node?.name}`;
  const { lastError, deletions } = pod;
  const logged = lastError && lastError.t >= (deletions[0]?.t ?? 0) ? `. It last logged: ${lastError.line}` : '';
  return finalizers ?? `its containers, mounts and cgroup are gone, and the kubelet has not deleted it${logged}`;
}

export function volumeBlockerOf(world: World, volume: VolumeState, wanted: NodeState): string {
  for (const { node, mounts, attachedAt, calls } of volume.placements.values()) {
    const failing = failingCall([...calls.values()], 0);
    if (failing) return `on ${node.name}, ${failing}`;
    if (node === wanted) continue;
    const [mount] = mounts;
    if (mount) return outageOf(node) ?? describeMount(world, node, mount);
    if (attachedAt !== undefined)
      return outageOf(node) ?? `it is still attached to ${node.name}, which has no mount of it`;
  }
  const attached = volume.placements.get(wanted.name)?.attachedAt !== undefined;
  return (
    outageOf(wanted) ?? (attached ? `it is attached to ${wanted.name} but not mounted` : 'it has not been attached')
  );
}

function outageOf({ name, conditions }: NodeState): string | undefined {
  if (conditions.until('node-off') === Infinity) return `${name} is off`;
  if (conditions.until('kubelet-down') === Infinity) return `the kubelet of ${name} is down`;
  if (conditions.until('runtime-down') === Infinity) return `the runtime of ${name} is down`;
  const unreachable = conditions.until('node-unready') === Infinity || conditions.until('partition') === Infinity;
  return unreachable ? `${name} is unreachable` : undefined;
}

function failingCall(calls: (Call | undefined)[], since: number): string | undefined {
  const failures = calls.filter((call): call is Call => call !== undefined && call.code !== 'OK' && call.t >= since);
  const last = failures.sort((a, b) => a.t - b.t).at(-1);
  return last && `${describeFailure(last)}${last.message ? ` (${last.message})` : ''}`;
}

function describeMount(world: World, node: NodeState, { path, volume }: MountState): string {
  const busy = volume && world.placement(volume, node).busy;
  return `${path} is still mounted on ${node.name}${busy?.path === path ? `: ${describeBusy(busy)}` : ''}`;
}
