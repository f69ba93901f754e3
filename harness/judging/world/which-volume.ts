// Which volume a mount, a use or a ledger is of. A volume is a driver and a handle, which the kubelet's paths name.
// Anything else is known by having the same backing, and a backing is evidence only while a mount or use of it lasts.
import { basename } from 'node:path/posix';
import { podsDeclaring, volumesOf } from './queries.ts';
import type { Backing, MountState, UseState, VolumeState } from './state.ts';
import type { World } from './world.ts';

export const isMount = (held: MountState | UseState): held is MountState => 'path' in held;

export function volumeNamedBy(world: World, { of, path, node }: MountState): VolumeState | undefined {
  if (!of) {
    const named = [...world.volumes.values()].filter(({ globalFolders }) =>
      globalFolders.some((folder) => `${path}/`.includes(folder)),
    );
    // Other plugins that have a folder for each volume name it after the PersistentVolume.
    const namesake = path.includes('/plugins/') ? world.volumes.get(basename(path)) : undefined;
    // Several PersistentVolumes can have one handle.
    const isWanted = (volume: VolumeState) => podsDeclaring(world, [volume], node).length > 0;
    return (named.length > 1 && named.findLast(isWanted)) || (named.at(-1) ?? namesake);
  }
  const volume = world.volumes.get(of.volume);
  const pod = world.pods.get(of.pod)?.record;
  // An inline volume can have a PersistentVolume's name.
  const isClaimed = !pod || pod.claims?.some((claim) => volume?.record?.claim === `${pod.namespace}/${claim}`);
  return volume?.record && isClaimed ? volume : undefined;
}

/** `held` is the mount or use that has this backing, if it is one. */
export function volumeBackedBy(world: World, backing: Backing, held?: MountState | UseState): VolumeState | undefined {
  // Nodes that share no kernel each number their devices for themselves.
  const known = [...(world.byDevice.get(backing.device) ?? [])].filter(
    (each) => each !== held && each.volume && (!world.existing || each.node === held?.node),
  );
  const named = known.filter((each) => isMount(each) && each.isNamed);
  const disk = world.volumesByDisk.get(backing.device);
  const declared = disk?.goneAt === undefined ? disk : undefined;
  const { root } = backing;
  if (root === undefined) return declared ?? wholeDeviceVolume(named.length > 0 ? named : known, held);
  const user = world.pods.get((held && !isMount(held) && held.pod) || '');
  const innermost = (among: typeof known) => {
    const around = among.filter((each) => isWithin(root, each.root));
    const longest = Math.max(...around.map((each) => each.root!.length));
    const volumes = [...new Set(around.flatMap((each) => (each.root!.length === longest ? each.volume! : [])))];
    // Folders of one NFS export all have the root `/`.
    if (volumes.length > 1) return volumes.find((each) => user && volumesOf(world, user).includes(each));
    return volumes[0];
  };
  return innermost(named) ?? declared ?? innermost(known);
}

export const isWithin = (inner: string, outer: string | undefined): boolean =>
  outer === '/' || `${inner}/`.startsWith(`${outer}/`);

/**
 * With no root to go by, a device stands for a volume only if it has no other. A CSI volume may still be a folder of
 * it, and then a mount that was there before is of the whole, and one for another pod's volume is of another folder.
 */
function wholeDeviceVolume(known: (MountState | UseState)[], held?: MountState | UseState): VolumeState | undefined {
  const [first] = known;
  if (!first || known.some(({ volume }) => volume !== first.volume)) return undefined;
  if (!held) return first.volume;
  if (isMount(held) && held.of) return undefined;
  const mayBeFolder = first.volume!.record?.plugin === 'csi' || first.volume!.record?.plugin === 'local';
  const isKubelets = isMount(held) && held.path.includes('/plugins/kubernetes.io/') && held.node === first.node;
  return !mayBeFolder || isKubelets || held.since >= first.since ? first.volume : undefined;
}
