// containerd's own folder with the stock images already unpacked, made once. Importing them took a quarter of a boot.
// It holds images and nothing else: no key, and nothing of any cluster.
import { join } from 'node:path';
import { cached } from '../host/cache.ts';
import { LONG_TIMEOUT_MS } from '../host/command.ts';
import { type Engine, runOnce } from '../host/engine.ts';
import type { ClusterNode, ProgressMonitor } from '../../types.ts';

export interface ImageStore {
  /** By a node's role, an archive of /var/lib/containerd. */
  folders: Record<ClusterNode['role'], string>;
  /** The image archives that went into them. */
  holds: string[];
}

export interface StoreRecipe {
  image: string;
  /** By name, the programs to mount in /usr/bin. */
  runtime: Record<string, string>;
  everyNode: string[];
  controlPlane: string[];
}

// It works in memory, as an overlay cannot be made on the engine's own overlay.
const BUILD = String.raw`set -euo pipefail
root=/var/lib/containerd
mkdir -p $root && mount -t tmpfs -o mode=711 tmpfs $root
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/run/config.toml
export CONTAINERD_NAMESPACE=k8s.io
store() {
  containerd --config /run/config.toml --log-level warn &
  until [[ -S /run/containerd/containerd.sock ]]; do kill -0 $!; sleep 0.1; done
  for archive in /in/$1/*; do ctr images import "$archive"; done
  # A layer is not needed once it is unpacked. Ending a lease collects it at once.
  for layer in $(find $root/*content*/blobs -type f -size +64k -printf 'sha256:%f\n'); do ctr content delete "$layer"; done
  ctr leases create --id last && ctr leases delete --sync last
  kill $! && wait $!
  rm -f /run/containerd/containerd.sock
  tar -C $root -cf /out/$1.tar .
}
store worker
store control-plane`;

export async function ensureImageStore(
  engine: Engine,
  recipe: StoreRecipe,
  monitor: ProgressMonitor,
): Promise<ImageStore> {
  const { image, runtime, everyNode, controlPlane } = recipe;
  // Each path has a digest of what made the file.
  const folder = await cached('images', [recipe, BUILD], monitor, async (folder) => {
    monitor.progress("Unpacking the nodes' images (once)");
    const volumes = [
      `${folder}:/out`,
      ...Object.entries(runtime).map(([name, path]) => `${path}:/usr/bin/${name}:ro`),
      ...everyNode.map((path, index) => `${path}:/in/worker/${index}:ro`),
      ...controlPlane.map((path, index) => `${path}:/in/control-plane/${index}:ro`),
    ];
    // Not interrupted: a container that was made but never started would stay.
    await runOnce(engine, image, ['bash', '-c', BUILD], { privileged: true, volumes, timeoutMs: LONG_TIMEOUT_MS });
  });
  return {
    folders: { worker: join(folder, 'worker.tar'), 'control-plane': join(folder, 'control-plane.tar') },
    holds: [...everyNode, ...controlPlane],
  };
}
