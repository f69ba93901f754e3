// What the kubelet, the runtime and its shims keep open of a container or a pod that has gone. Only the links in
// /proc/PID/fd are read: all of them once after a removal or an exit, and then just those that were found, until they close.
// An inotify watch, such as cAdvisor's of a cgroup, a socket and a pipe have links that name nothing, and are not seen.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { POD_LOGS } from '../paths.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { podOfCgroup } from './cgroups.ts';
import { namesIn, readLink } from './files.ts';
import type { FoundHoldings } from './found-holdings.ts';
import { isWithin } from './mount-table.ts';
import type { Owners } from './owners.ts';

export interface Holder {
  /** `kubelet`, the runtime's name, or for a shim its sandbox's short id. */
  name: string;
  pid: number;
  /** That a shim serves. */
  pod?: string;
}

export interface DescriptorOptions {
  runtime: Runtime;
  daemons: () => Holder[];
  now?: () => number;
}

interface Link {
  path: string;
  target: string;
}

interface Held extends Link {
  what: 'descriptor' | 'terminal';
  id: string;
  pod: string;
  /** Only the pod's uid ties it to what has gone, and a static pod may come back under that. */
  isByUid?: boolean;
}

/** From a removal to its look, which serves every removal before it, and between two readings of what is held. */
const LOOK_MS = 5000;
/** Of one process. The CRI proxy waits while they are read. */
const MOST_DESCRIPTORS = 5000;
/** A file's link begins at the root of its mount once that is detached, as a container's /dev/pts is when it ends. */
const DETACHED = { terminal: '/ptmx', pin: '/' };
const CONTAINER_IDS = /\b[0-9a-f]{64}\b/g;
/** In the kubelet's `pods` and in the folder of logs. */
const POD_FOLDER = /\/pods\/(?:[^/]+_)?([0-9a-f-]{36}|[0-9a-f]{32})\b/;

export function keptDescriptors(root: string, owners: Owners, options: DescriptorOptions) {
  const { runtime, daemons, now = () => performance.now() } = options;
  /** These two are by the link's path. */
  const held = new Map<string, Held>();
  const pins = new Map<string, { pod: string; target: string }>();
  /** The removals and exits that have had no look yet. `removed` is the id of a container or a sandbox. */
  let endings: { at: number; pod: string; removed?: string }[] = [];
  let present = new Set<string | undefined>();
  let readAt = -Infinity;

  function linksOf(pid: number): Link[] {
    const folder = `${root}/proc/${pid}/fd`;
    return namesIn(folder)
      .slice(0, MOST_DESCRIPTORS)
      .map((fd) => ({ path: `${folder}/${fd}`, target: readLink(`${folder}/${fd}`) ?? '' }))
      .filter(({ target }) => target.startsWith('/'));
  }

  /** The pods' folders and sandboxes must have been found already. */
  function find(found: FoundHoldings, shims: Holder[]) {
    const earlier = present;
    present = new Set([...found.podsWith('folder'), ...found.podsWith('sandbox')]);
    for (const pod of earlier) if (pod && !present.has(pod)) endings.push({ at: now(), pod });
    if (now() - readAt >= LOOK_MS) {
      const due = endings.filter(({ at }) => now() - at >= LOOK_MS);
      if (due.length + held.size > 0) readAt = now();
      for (const { path, target } of held.values()) if (readLink(path) !== target) held.delete(path);
      if (due.length > 0) look(due, shims);
    }
    for (const { what, id, pod, path, isByUid } of held.values()) {
      if (isByUid && present.has(pod)) held.delete(path);
      else found.add(what, id, pod);
    }
  }

  function look(due: typeof endings, shims: Holder[]) {
    endings = endings.filter((each) => !due.includes(each));
    const removals = new Map(due.flatMap(({ removed, pod }) => (removed ? [[removed, pod] as const] : [])));
    const pods = new Set<string | undefined>(due.map(({ pod }) => pod));
    const hasRemoval = removals.size > 0 || due.some(({ pod }) => !present.has(pod));
    for (const holder of [...(hasRemoval ? daemons() : []), ...shims.filter(({ pod }) => pods.has(pod))]) {
      const links = linksOf(holder.pid);
      for (const link of links) examine(holder, link, removals);
      // A session that is still being read may have a terminal.
      if (holder.pod && !links.some(({ target }) => runtime.sessionFile.test(target))) findTerminals(holder, links);
    }
    for (const [path, { pod }] of pins) if (!present.has(pod)) pins.delete(path);
  }

  function examine({ name, pod: served }: Holder, link: Link, removals: Map<string, string>) {
    const { path, target } = link;
    // A client of logs, exec or attach that reads slowly keeps these in use for as long as it likes.
    if (runtime.sessionFile.test(target) || (name === 'kubelet' && isWithin(target, POD_LOGS))) return;
    const pin = target === DETACHED.pin ? pins.get(path) : undefined;
    const byId = (target.match(CONTAINER_IDS) ?? []).map((id) => removals.get(shortId(id))).find(Boolean);
    const pod = byId ?? pin?.pod ?? POD_FOLDER.exec(target)?.[1] ?? podOfCgroup(target);
    if (!pod || held.has(path) || (!byId && present.has(pod))) return;
    const id = `${pin?.target ?? target} in ${served ? `the shim of ${name}` : name}`;
    held.set(path, { ...link, what: 'descriptor', id, pod, isByUid: !byId });
  }

  function findTerminals({ name, pod }: Holder, links: Link[]) {
    for (const link of links) {
      const id = `${name}/${link.path.slice(link.path.lastIndexOf('/') + 1)}`;
      if (pod && link.target === DETACHED.terminal) held.set(link.path, { ...link, what: 'terminal', id, pod });
    }
  }

  /** A namespace's link says whose it is only while it is pinned. A port-forward opens it a second time. */
  function notePins(pod: string, pinned: RegExp) {
    const links = daemons().flatMap(({ name, pid }) => (name === runtime.name ? linksOf(pid) : []));
    for (const { path, target } of links) {
      const name = pinned.exec(target)?.[1];
      if (!name || owners.of(name) !== pod) continue;
      if (links.filter((each) => each.target === target).length === 1) pins.set(path, { pod, target });
    }
  }

  return {
    find,
    noteExit(id: string) {
      const pod = owners.of(id);
      if (!pod) return;
      // Terminals' links are all alike, and this container's may have taken the number of one that was closed.
      for (const each of held.values()) if (each.what === 'terminal' && each.pod === pod) held.delete(each.path);
      endings.push({ at: now(), pod });
    },
    noteCall({ method, stage, effect, pod, container }: Extract<NodeReport, { kind: 'call' }>) {
      if (!pod) return;
      if (method === 'StopPodSandbox' && stage === 'begin' && runtime.openPin) notePins(pod, runtime.openPin);
      if (method.startsWith('Remove') && effect && container) endings.push({ at: now(), pod, removed: container });
    },
  };
}
