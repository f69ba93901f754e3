// What only the kubelet's log tells about volumes.
import type { EventOf } from '../../history/events.ts';
import { noteFailedRetry } from './apply-calls.ts';
import { noteComplaint } from './complaints.ts';
import { noteFailedTeardown } from './failed-teardowns.ts';
import { handleOf, podInLogLine, volumesOf } from './queries.ts';
import type { World } from './world.ts';

/** On cgroup v1 containerd watches a container only if every controller that the kernel has in use is mounted. */
const NO_CGROUP_MOUNT = 'cannot find cgroup mount destination';

const RECONSTRUCTION_FAILED = /Could not construct volume information/;
const [SPEC_NAME, POD_NAME] = [/volume\.?SpecName[= ]"?([\w.-]+)/, /(?:podName="|pod\.UID )([\w-]+)/];
const CSI_OPERATION_FAILED = /Operation for "\{volumeName:(kubernetes\.io\/csi\/\S+) podName:(\S*) .*?" failed/;
/** The driver is still registered, and nothing listens on its socket. */
const NOT_DIALLED = /(dial unix .*|\.sock): connect: /;
const UNSTAGED = /UnmountDevice succeeded for volume .*?\(UniqueName: \\?"(kubernetes\.io\/csi\/[^\\"]+)/;
const TEARDOWN_FAILED = 'UnmountVolume.TearDown failed';

export function applyLog(world: World, event: EventOf<'log'>): void {
  noteComplaint(world, event);
  noteUnstaged(world, event);
  noteFailedTeardown(world, event);
  if (event.unit === 'containerd' && event.line.includes(NO_CGROUP_MOUNT)) world.node(event.node).missesOomKills = true;
  if (RECONSTRUCTION_FAILED.test(event.line)) noteFailedReconstruction(world, event);
  else noteFailedOperation(world, event);
}

function noteFailedReconstruction(world: World, { t, node, line }: EventOf<'log'>): void {
  const [name, pod] = [SPEC_NAME, POD_NAME].map((pattern) => pattern.exec(line)?.[1]);
  world.node(node).reconstructionFailedAt = t;
  world.node(node).timeline.add(t, node, 'kubelet could not reconstruct a volume');
  for (const volume of world.volumes.values()) {
    const restart = volume.placements.get(node)?.restart;
    if (!restart || !(name ? name === volume.name : !pod || restart.pods.includes(pod))) continue;
    restart.reconstructionFailed = true;
    restart.unreconstructed = [...new Set([...(restart.unreconstructed ?? []), ...(pod ? [pod] : restart.pods)])];
  }
}

function noteUnstaged(world: World, { t, node, line }: EventOf<'log'>): void {
  const handle = UNSTAGED.exec(line)?.[1];
  for (const volume of handle ? world.volumes.values() : []) {
    const placement = handleOf(volume) === handle && volume.placements.get(node);
    if (placement) placement.unstagedAt = t;
  }
}

/** Where a driver's calls are not recorded, or never reach it, its failures are known only from the kubelet's word. */
function noteFailedOperation(world: World, { t, node, line }: EventOf<'log'>): void {
  const [, handle, uid] = CSI_OPERATION_FAILED.exec(line) ?? [];
  const pod = handle ? world.pods.get(uid!) : line.includes(TEARDOWN_FAILED) ? podInLogLine(world, line) : undefined;
  const volumes = handle
    ? [...world.volumes.values()].filter((each) => handleOf(each) === handle)
    : pod
      ? volumesOf(world, pod)
      : [];
  for (const volume of volumes) {
    if (handle && !uid && NOT_DIALLED.test(line)) noteFailedRetry(world, volume.placements.get(node), t);
    if (volume.record?.plugin !== 'csi' || volume.placements.get(node)?.calls.size) continue;
    if (pod?.deletions.length) pod.conditions.touch('unpublish-failing', t, false);
    volume.conditions.touch('unstage-failing', t, false);
    volume.timeline.add(t, node, "an operation of the volume's driver failed");
  }
}
