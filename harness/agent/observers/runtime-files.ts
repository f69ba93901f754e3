import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { shortId } from '../../history/short-id.ts';
import { LOG_LINKS } from '../paths.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { namesIn } from './files.ts';

/** The kubelet's links to logs, and libcni's cache of what each sandbox was given. */
const OF_ANY_RUNTIME = [LOG_LINKS, '/var/lib/cni/results'];
/** Far longer than one collection takes. */
const COLLECTION_MS = 30_000;
const CONTAINER_ID = /(?:^|-)([0-9a-f]{64})(?:$|[-.])/;

/** What the node has on disk under the id of a container or a sandbox. */
export const filesNamedById = (runtime: Runtime, root = ''): { path: string; id: string }[] =>
  [...OF_ANY_RUNTIME, ...runtime.records].flatMap((folder) =>
    namesIn(root + folder).flatMap((name) => {
      const id = CONTAINER_ID.exec(name)?.[1];
      return id ? { path: `${folder}/${name}`, id: shortId(id) } : [];
    }),
  );

/** A writable layer is not: its folder is `fs` or `diff`. */
export const isNamedById = (path: string): boolean => CONTAINER_ID.test(basename(path));

/** Those of these paths that are the writable layer of a root file system, and still there. */
export const layersAmong = (paths: Iterable<string>, root = ''): string[] =>
  [...paths].filter((path) => path.startsWith('/') && existsSync(root + path));

/**
 * containerd's scheduler of collections drops a removal that comes during one (plugins/gc/scheduler.go), so a layer is
 * due to go only once a later removal has set off another.
 */
export function layerCollection(now = () => performance.now()) {
  let unusedSince = new Map<string, number>();
  let removedAt = -Infinity;
  return {
    noteRemoval: () => void (removedAt = now()),
    noteUnused(paths: string[]) {
      unusedSince = new Map(paths.map((path) => [path, unusedSince.get(path) ?? now()]));
    },
    hasMissed: (path: string): boolean => removedAt - (unusedSince.get(path) ?? Infinity) > COLLECTION_MS,
  };
}
