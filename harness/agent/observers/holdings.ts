import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import { KUBELET_ROOT } from '../paths.ts';
import type { State } from '../state.ts';
import { podsWithCgroups } from './cgroups.ts';
import { namesIn, readText } from './files.ts';
import { Inventory, type Report } from './inventory.ts';

type Holding = Extract<NodeReport, { kind: 'holding' }>;

const POD_LOGS = '/var/log/pods';
/** Each is there until RemovePodSandbox. */
const SANDBOXES = '/var/lib/containerd/io.containerd.grpc.v1.cri/sandboxes';
/** host-local's default, and where kindnet points it. */
const ADDRESS_STORES = ['/var/lib/cni/networks', '/run/cni-ipam-state'];

interface Options {
  report: Report;
  hierarchy: string;
  /** The pod of each sandbox, which the node says only while the sandbox runs. */
  state: State<[string, string][]>;
  root?: string;
}

export function observeHoldings({ report, hierarchy, state, root = '' }: Options) {
  const inventory = new Inventory<Holding>(report);
  const podOf = new Map(state.load());

  function poll() {
    const found = new Map<string, Holding>();
    const sandboxes = new Set<string>();
    const add = (what: Holding['what'], id: string, pod: string | undefined, sandbox?: string) =>
      found.set(`${what}/${id}`, { kind: 'holding', what, id, pod, sandbox });

    for (const uid of namesIn(`${root}${KUBELET_ROOT}/pods`)) add('folder', uid, uid);
    for (const name of namesIn(root + POD_LOGS)) {
      const uid = name.slice(name.lastIndexOf('_') + 1);
      add('logs', uid, uid);
    }
    for (const uid of podsWithCgroups(hierarchy)) add('cgroup', uid, uid);
    for (const id of namesIn(root + SANDBOXES).map(shortId)) {
      sandboxes.add(id);
      add('sandbox', id, podOf.get(id));
    }
    for (const { address, sandbox } of ADDRESS_STORES.flatMap((store) => addressesIn(root + store))) {
      sandboxes.add(sandbox);
      add('address', address, podOf.get(sandbox), sandbox);
    }

    inventory.replace(found);
    for (const id of podOf.keys()) if (!sandboxes.has(id)) podOf.delete(id);
    state.save([...podOf]);
  }

  return { poll, inventory, noteSandbox: (id: string, pod: string) => void podOf.set(id, pod) };
}

/** host-local keeps a file for each address, whose first line is the sandbox's id. */
function addressesIn(store: string): { address: string; sandbox: string }[] {
  if (!existsSync(store)) return [];
  return namesIn(store).flatMap((network) =>
    namesIn(`${store}/${network}`).flatMap((address) => {
      const owner = isIP(address) ? readText(`${store}/${network}/${address}`)?.split(/\s/)[0] : undefined;
      return owner ? { address, sandbox: shortId(owner) } : [];
    }),
  );
}
