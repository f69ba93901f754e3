import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { LOG_LINKS, POD_LOGS } from '../paths.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import type { State } from '../state.ts';
import type { Bundle } from './bundle.ts';
import { podCgroups } from './cgroups.ts';
import { cpuOwnerLister } from './cpu-checkpoint.ts';
import { namesIn, readText } from './files.ts';
import { hostPortRules } from './host-ports.ts';
import { Inventory, type Report } from './inventory.ts';
import { kubeletRoot } from './kubelet-root.ts';
import { isWithin, type MountEntry } from './mount-table.ts';
import { pluginFolders } from './plugin-folders.ts';
import { removedCgroups } from './removed-cgroups.ts';
import { filesNamedById, isSnapshot, layerCollection, pathsAmong } from './runtime-files.ts';
import { sandboxLister } from './sandboxes.ts';
import { shimLister } from './shims.ts';

type Holding = Extract<NodeReport, { kind: 'holding' }>;

/** Their volumes are plain folders, or may be, which the mount table does not show. */
const UNMOUNTED_PLUGINS = ['empty-dir', 'configmap', 'csi'];
/** host-local's default, and where kindnet points it. */
const ADDRESS_STORES = ['/var/lib/cni/networks', '/run/cni-ipam-state'];
/** Of either family. Beside them are `lock` and `last_reserved_ip.0`. */
const ADDRESS = /^[\da-f.:]+$/;
const ROTATED_LOG = /^(\d+\.log)\./;

interface Options {
  report: Report;
  runtime: Runtime;
  hierarchy: string;
  /** The node's own. */
  mountTable: () => MountEntry[];
  helpers: () => number[];
  /**
   * What the node says only while a container runs: the pod of each container, sandbox and network namespace, and the
   * container of each overlay and of each path that does not name one.
   */
  state: State<[string, string][]>;
  root?: string;
  now?: () => number;
}

export function observeHoldings({ report, runtime, hierarchy, mountTable, helpers, state, root = '', now }: Options) {
  const inventory = new Inventory<Holding>(report);
  const owners = new Map(state.load());
  /** The pods that have had a RunPodSandbox under way since the last look, and whether they still do. */
  const starting = new Map<string, boolean>();
  /** The same for that call or CreateContainer. */
  const creating = new Map<string, boolean>();
  /** The containers that the runtime has said to have exited, while their monitors may yet run. */
  const exited = new Set<string>();
  const [hostPorts, cgroupsLeft] = [hostPortRules(runtime), removedCgroups()];
  const podsWithCpus = cpuOwnerLister();
  const sandboxes = sandboxLister(runtime, root);
  const shims = shimLister(root);
  const collection = layerCollection(now);
  /** The pods that have had a container removed, and still have a log folder. */
  const pruned = new Set<string>();
  let earlier: Set<string> | undefined;
  let earlierFiles: Set<string> | undefined;

  function poll() {
    const found = new Map<string, Holding>();
    const asked = new Set<string>();
    const add = (what: Holding['what'], id: string, pod: string | undefined, sandbox?: string) =>
      found.set(`${what}/${id}`, { kind: 'holding', what, id, pod, sandbox });
    const ownerOf = (id: string) => asked.add(id) && owners.get(id);
    /** A sandbox whose network is still being set up, or never was, has no bundle to say whose it is. */
    const ownerOrStarter = (id: string) => {
      const [starter] = starting.size === 1 ? starting.keys() : [];
      if (starter && earlier && !earlier.has(id) && !owners.has(id)) owners.set(id, starter);
      return ownerOf(id);
    };

    for (const uid of namesIn(`${root}${kubeletRoot()}/pods`)) {
      add('folder', uid, uid);
      for (const plugin of UNMOUNTED_PLUGINS) {
        const names = namesIn(`${root}${kubeletRoot()}/pods/${uid}/volumes/kubernetes.io~${plugin}`);
        for (const name of names) add('volume', `${uid}/${name}`, uid);
      }
    }
    for (const name of namesIn(root + POD_LOGS)) {
      const uid = name.slice(name.lastIndexOf('_') + 1);
      add('logs', uid, uid);
      if (pruned.has(uid))
        for (const log of rotatedOnly(`${root}${POD_LOGS}/${name}`)) add('rotated-logs', `${uid}/${log}`, uid);
    }
    for (const uid of pruned) if (!found.has(`logs/${uid}`)) pruned.delete(uid);
    for (const uid of podsWithCpus(`${root}${kubeletRoot()}/cpu_manager_state`)) add('cpus', uid, uid);
    const cgroups = podCgroups(hierarchy);
    for (const { pod } of cgroups) add('cgroup', pod, pod);
    for (const { name, pod } of cgroupsLeft.among(cgroups)) add('container-cgroup', name, pod);
    for (const id of sandboxes().map(shortId)) add('sandbox', id, ownerOrStarter(id));
    for (const { address, sandbox } of ADDRESS_STORES.flatMap((store) => addressesIn(root + store))) {
      add('address', address, ownerOrStarter(sandbox), sandbox);
    }
    for (const name of runtime.netns.folders.flatMap((folder) => namesIn(root + folder))) {
      if (runtime.netns.name.test(name)) add('netns', name, ownerOrStarter(name));
    }
    // A bundle that was never a pod's is someone else's. One that is being deleted is first renamed, with a leading dot.
    const bundles = namesIn(root + runtime.bundles).map((name) => shortId(name.replace(/^\./, '')));
    for (const id of [...bundles, ...overlays().flatMap((overlay) => ownerOf(overlay) ?? [])]) {
      const pod = ownerOf(id);
      if (pod) add('rootfs', id, pod);
    }
    const served = shims(helpers());
    for (const id of served) {
      const pod = ownerOf(id);
      if (pod && (!bundles.includes(id) || exited.has(id))) add('shim', id, pod);
    }
    for (const id of exited) if (!served.includes(id)) exited.delete(id);
    // A sandbox's files come before its address, which is then still new.
    earlier = new Set(asked);
    // Until its last sandbox is removed, a pod has a use for these.
    const kept = new Set([...found.values()].flatMap(({ what, pod }) => (what === 'sandbox' ? pod : [])));
    const unnamed = pathsAmong(owners.keys(), root).map((path) => ({ path, id: ownerOf(path) ?? '' }));
    const named = filesNamedById(runtime, root);
    adoptNew(named.map(({ id }) => id));
    const unused: string[] = [];
    for (const { path, id } of [...named, ...unnamed]) {
      const pod = ownerOf(id);
      // A shim that runs on is reported as such. It keeps its socket, and leaves that behind if it is killed.
      if (found.has(`shim/${id}`) && !isSnapshot(path) && owners.delete(path)) continue;
      // The kubelet removes only links that dangle, and CRI-O leaves the logs of the sandboxes that it removes at boot.
      const leadsToLogs = isWithin(path, LOG_LINKS) && found.has(`logs/${pod}`);
      if (!pod || kept.has(pod) || starting.has(pod) || leadsToLogs) continue;
      if (!isSnapshot(path) || collection.hasMissed(path)) add('file', path, pod);
      unused.push(path);
    }
    collection.noteUnused(unused);
    for (const { pod, id } of hostPorts.left((each) => kept.has(each) || starting.has(each))) add('host-port', id, pod);
    for (const path of pluginFolders(root + kubeletRoot())) add('plugin-folder', path, undefined);

    inventory.replace(found);
    for (const id of owners.keys()) if (!asked.has(id)) owners.delete(id);
    for (const calls of [starting, creating]) for (const [pod, isUnderWay] of calls) if (!isUnderWay) calls.delete(pod);
    state.save([...owners]);
  }

  /** A call that fails gives no id, so what it has made is known only by when it came. */
  function adoptNew(ids: string[]) {
    const [creator] = creating.size === 1 ? creating.keys() : [];
    for (const id of ids) if (creator && earlierFiles?.has(id) === false && !owners.has(id)) owners.set(id, creator);
    earlierFiles = new Set(ids);
  }

  /** By its upper folder, a root file system is known wherever else it is mounted. */
  function overlays(): string[] {
    return mountTable().flatMap(({ path, options }) => {
      const upper = /(?:^|,)upperdir=([^,]+)/.exec(options)?.[1];
      if (upper && isWithin(path, runtime.bundles)) owners.set(upper, shortId(path.slice(runtime.bundles.length + 1)));
      return upper ?? [];
    });
  }

  return {
    poll,
    inventory,
    noteBundle(id: string, { pod, name, netns, sandbox, paths }: Bundle) {
      owners.set(shortId(id), pod);
      if (netns) owners.set(netns, pod);
      // A container shares some of its sandbox's.
      for (const path of paths) if (name === undefined || !owners.has(path)) owners.set(path, shortId(id));
      if (sandbox) hostPorts.noteSandbox(pod, sandbox);
    },
    noteExit: (id: string) => void exited.add(id),
    noteCall(call: Extract<NodeReport, { kind: 'call' }>) {
      const { method, stage, pod, container } = call;
      cgroupsLeft.noteCall(call);
      if (call.hostPorts && pod) hostPorts.watch(pod);
      if ((method === 'RunPodSandbox' || method === 'CreateContainer') && pod) creating.set(pod, stage !== 'end');
      if (method === 'RunPodSandbox' && pod) starting.set(pod, stage !== 'end');
      if (method === 'CreateContainer' && pod && container) owners.set(container, pod);
      if (method.startsWith('Remove') && stage === 'end') collection.noteRemoval();
      if (method === 'RemoveContainer' && pod) pruned.add(pod);
    },
  };
}

/** host-local keeps a file for each address, whose first line is the sandbox's id. */
function addressesIn(store: string): { address: string; sandbox: string }[] {
  return namesIn(store).flatMap((network) =>
    namesIn(`${store}/${network}`).flatMap((address) => {
      const owner = ADDRESS.test(address) ? readText(`${store}/${network}/${address}`)?.split(/\s/)[0] : undefined;
      return owner ? { address, sandbox: shortId(owner) } : [];
    }),
  );
}

/** As `container/log`, the logs of which only rotated parts are left. */
const rotatedOnly = (folder: string): string[] =>
  namesIn(folder).flatMap((container) => {
    const files = namesIn(`${folder}/${container}`);
    const logs = files.flatMap((file) => ROTATED_LOG.exec(file)?.[1] ?? []);
    return logs.filter((log) => !files.includes(log)).map((log) => `${container}/${log}`);
  });
