import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { shortId } from '../../history/short-id.ts';
import { LOG_LINKS } from '../paths.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { namesIn } from './files.ts';

/** The kubelet's links to logs, libcni's cache of what each sandbox was given, and systemd's scopes, failed ones too. */
const OF_ANY_RUNTIME = [LOG_LINKS, '/var/lib/cni/results', '/run/systemd/transient'];
/** Far longer than one collection takes. */
const COLLECTION_MS = 30_000;
const CONTAINER_ID = /(?:^|-)([0-9a-f]{64})(?:$|[-.])/;

/** The short id in the name of a file, a cgroup or a systemd scope. */
export function idIn(name: string): string | undefined {
  const id = CONTAINER_ID.exec(name)?.[1];
  return id && shortId(id);
}

/** What the node has on disk under the id of a container or a sandbox. */
export const filesNamedById = (runtime: Runtime, root = ''): { path: string; id: string }[] =>
  [...OF_ANY_RUNTIME, ...runtime.records].flatMap((folder) =>
    namesIn(root + folder).flatMap((name) => {
      const id = idIn(name);
      return id ? { path: `${folder}/${name}`, id } : [];
    }),
  );

/** A writable layer is not: containerd's folder is `fs`, and CRI-O's has an id of its own. */
export const isNamedById = (path: string): boolean =>
  CONTAINER_ID.test(basename(path)) && basename(dirname(path)) !== 'overlay';

/** containerd's writable layer, which goes with a collection and not with its container. */
export const isSnapshot = (path: string): boolean => basename(path) === 'fs';

/** Those of these names that are paths, and still there. */
export const pathsAmong = (names: Iterable<string>, root = ''): string[] =>
  [...names].filter((path) => path.startsWith('/') && existsSync(root + path));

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
