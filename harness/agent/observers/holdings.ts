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
/** Of either family. Beside them are `lock` and `last_reserved_ip.0`. */
const ADDRESS = /^[\da-f.:]+$/;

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
  let last = '';

  function poll() {
    const seen = {
      folders: namesIn(`${root}${KUBELET_ROOT}/pods`),
      logs: namesIn(root + POD_LOGS),
      cgroups: podsWithCgroups(hierarchy),
      sandboxes: namesIn(root + SANDBOXES),
      addresses: ADDRESS_STORES.flatMap((store) => addressesIn(root + store)),
    };
    const text = JSON.stringify([seen, [...podOf]]);
    if (text === last) return;
    last = text;

    const found = new Map<string, Holding>();
    const sandboxes = new Set<string>();
    const add = (what: Holding['what'], id: string, pod: string | undefined, sandbox?: string) =>
      found.set(`${what}/${id}`, { kind: 'holding', what, id, pod, sandbox });

    for (const uid of seen.folders) add('folder', uid, uid);
    for (const name of seen.logs) {
      const uid = name.slice(name.lastIndexOf('_') + 1);
      add('logs', uid, uid);
    }
    for (const uid of seen.cgroups) add('cgroup', uid, uid);
    for (const id of seen.sandboxes.map(shortId)) {
      sandboxes.add(id);
      add('sandbox', id, podOf.get(id));
    }
    for (const { address, sandbox } of seen.addresses) {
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
  return namesIn(store).flatMap((network) =>
    namesIn(`${store}/${network}`).flatMap((address) => {
      const owner = ADDRESS.test(address) ? readText(`${store}/${network}/${address}`)?.split(/\s/)[0] : undefined;
      return owner ? { address, sandbox: shortId(owner) } : [];
    }),
  );
}
