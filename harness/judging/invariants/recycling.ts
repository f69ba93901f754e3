// A volume with reclaim policy Recycle is scrubbed and offered again. Part of storage-outlasts-use.
// https://kubernetes.io/docs/concepts/storage/persistent-volumes/#recycle
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import type { Suspicion } from './controller-check.ts';
import { about, label } from './stored-queries.ts';

const RECYCLER = 'recycler-for-';
/** How the script of the stock recycler ends if it left something. */
const NOT_SCRUBBED = 1;

/** A recycler that could not start, ran out of time or was refused by a file server is not Kubernetes' failure. */
export function failedScrubs(world: World): (change: Change) => Iterable<Suspicion> {
  /** The volumes whose last recycler ran and failed. */
  const failed = new WeakSet<StoredObject>();
  return function* ({ object, before, gone }) {
    const { pod, volume, name, namespace } = object.record;
    const isRecycler = pod && namespace === 'default' && name.startsWith(RECYCLER);
    const target =
      isRecycler && world.stored.ofKind('PersistentVolume').find(({ record }) => RECYCLER + record.name === name);
    if (target) {
      if (!before) failed.delete(target);
      else if (!before.terminating && !pod.reason && pod.containers[0]?.exitCode === NOT_SCRUBBED) failed.add(target);
    }
    if (!volume || (volume.phase === 'Released' && !gone) || !failed.delete(object)) return;
    // It stays Failed while the controller tries again.
    if (before?.volume?.phase === 'Failed') return;
    if (volume.phase !== 'Failed' || volume.plugin !== 'hostPath') return;
    const message = `${label(object)} was made Failed, as its recycler ran and did not scrub it`;
    yield { clause: 'not-recycled', subject: about(world, object), message };
  };
}
