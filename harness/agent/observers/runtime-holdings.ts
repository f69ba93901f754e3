// What the runtime and its network plugins keep on a node. Little of it names its pod, so `owners` is asked.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { LOG_LINKS } from '../paths.ts';
import { reservedAddresses } from './addresses.ts';
import type { Bundle } from './bundle.ts';
import { keptDescriptors, type DescriptorOptions, type Holder } from './descriptors.ts';
import { namesIn } from './files.ts';
import { firewallRules } from './firewall-rules.ts';
import type { FoundHoldings } from './found-holdings.ts';
import { leakLimit } from './leak-limit.ts';
import { isWithin, type MountEntry } from './mount-table.ts';
import type { Owners } from './owners.ts';
import { removedCgroups } from './removed-cgroups.ts';
import { filesNamedById, isSnapshot, layerCollection, pathsAmong } from './runtime-files.ts';
import { sandboxLister } from './sandboxes.ts';
import { shimLister } from './shims.ts';

export interface RuntimeOptions extends DescriptorOptions {
  /** The node's own. */
  mountTable: () => MountEntry[];
  helpers: () => number[];
  /** In place of the node's own programs. */
  listRules?: () => Promise<string>;
}

export function runtimeHoldings(root: string, owners: Owners, options: RuntimeOptions) {
  const { runtime, mountTable, helpers, listRules, now } = options;
  /** The containers that the runtime has said to have exited or failed to start, while their monitors may yet run. */
  const exited = new Set<string>();
  const [rules, cgroupsLeft] = [firewallRules(runtime, listRules), removedCgroups()];
  const sandboxes = sandboxLister(runtime, root);
  const shims = shimLister(root);
  const beyondLimit = leakLimit();
  const collection = layerCollection(now);
  const descriptors = keptDescriptors(root, owners, options);

  /** The kubelet's folders and logs must have been found already. */
  function find(found: FoundHoldings, cgroups: { pod: string; folder: string }[]) {
    for (const { name, pod } of cgroupsLeft.among(cgroups)) found.add('container-cgroup', name, pod);
    findSandboxes(found);
    // A bundle that was never a pod's is someone else's. One that is being deleted is first renamed, with a leading dot.
    const bundles = namesIn(root + runtime.bundles).map((name) => shortId(name.replace(/^\./, '')));
    findRootFileSystems(found, bundles);
    descriptors.find(found, findShims(found, bundles));
    // A sandbox's files come before its address, which is then still new.
    owners.markAskedAsOld();
    // Until its last sandbox is removed, a pod has a use for these.
    const kept = found.podsWith('sandbox');
    const hasSandbox = (pod: string) => kept.has(pod) || owners.isStarting(pod);
    findFiles(found, hasSandbox);
    const hasFolder = (pod: string) => found.has('folder', pod);
    for (const { pod, id } of rules.left(hasSandbox, hasFolder)) found.add('firewall-rule', id, pod);
  }

  function findSandboxes(found: FoundHoldings) {
    for (const id of sandboxes()) {
      const pod = owners.orStarter(shortId(id));
      found.add('sandbox', shortId(id), pod);
      if (pod) rules.noteSandbox(pod, id);
    }
    for (const { address, sandbox } of reservedAddresses(root)) {
      found.add('address', address, owners.orStarter(sandbox), sandbox);
    }
    for (const name of runtime.netns.folders.flatMap((folder) => namesIn(root + folder))) {
      if (runtime.netns.name.test(name)) found.add('netns', name, owners.orStarter(name));
    }
  }

  function findRootFileSystems(found: FoundHoldings, bundles: string[]) {
    for (const id of [...bundles, ...overlays().flatMap((overlay) => owners.of(overlay) ?? [])]) {
      const pod = owners.of(id);
      if (pod) found.add('rootfs', id, pod);
    }
  }

  /** By its upper folder, a root file system is known wherever else it is mounted. */
  function overlays(): string[] {
    return mountTable().flatMap(({ path, options }) => {
      const upper = /(?:^|,)upperdir=([^,]+)/.exec(options)?.[1];
      if (upper && isWithin(path, runtime.bundles)) owners.set(upper, shortId(path.slice(runtime.bundles.length + 1)));
      return upper ?? [];
    });
  }

  /** Gives those that still have something to serve. */
  function findShims(found: FoundHoldings, bundles: string[]): Holder[] {
    const served = shims(helpers());
    const serving: Holder[] = [];
    for (const { pid, id } of served) {
      const pod = owners.of(id);
      if (pod && (!bundles.includes(id) || exited.has(id))) found.add('shim', id, pod);
      else if (pod) serving.push({ name: id, pid, pod });
    }
    for (const id of exited) if (!served.some((each) => each.id === id)) exited.delete(id);
    return serving;
  }

  function findFiles(found: FoundHoldings, hasSandbox: (pod: string) => boolean) {
    const unnamed = pathsAmong(owners.owned(), root).map((path) => ({ path, id: owners.of(path) ?? '' }));
    const named = filesNamedById(runtime, root);
    owners.adoptNew(named.map(({ id }) => id));
    const excess = beyondLimit(
      named.flatMap(({ path, id }) => {
        const pod = owners.peek(id);
        return pod && !hasSandbox(pod) ? { path, pod } : [];
      }),
    );
    const unused: string[] = [];
    for (const { path, id } of [...named.filter((file) => !excess.has(file.path)), ...unnamed]) {
      const pod = owners.of(id);
      // A shim that runs on is reported as such. It keeps its socket, and leaves that behind if it is killed.
      if (found.has('shim', id) && !isSnapshot(path) && owners.forget(path)) continue;
      if (!pod || hasSandbox(pod)) continue;
      // The kubelet removes only links that dangle, and CRI-O leaves the logs of the sandboxes that it removes at boot.
      if (isWithin(path, LOG_LINKS) && found.has('logs', pod)) continue;
      if (!isSnapshot(path) || collection.hasMissed(path)) found.add('file', path, pod);
      unused.push(path);
    }
    collection.noteUnused(unused);
  }

  return {
    find,
    noteBundle({ pod, sandbox }: Bundle) {
      if (sandbox) rules.noteSandbox(pod, sandbox);
    },
    noteExit(id: string) {
      exited.add(id);
      descriptors.noteExit(id);
    },
    noteCall(call: Extract<NodeReport, { kind: 'call' }>) {
      cgroupsLeft.noteCall(call);
      descriptors.noteCall(call);
      if (isFailedStart(call) && call.container) exited.add(call.container);
      if (call.method.startsWith('Remove') && call.stage === 'end') collection.noteRemoval();
    },
  };
}

/** The runtime's own failure, after which the kubelet makes another container and never stops this one. */
const isFailedStart = ({ method, code, rule }: Extract<NodeReport, { kind: 'call' }>): boolean =>
  method === 'StartContainer' && code === 'Unknown' && rule === undefined;
