import type { NodeReport } from '../../history/events.ts';
import type { Bundle } from './bundle.ts';
import { podCgroups } from './cgroups.ts';
import { FoundHoldings, type Holding } from './found-holdings.ts';
import { Inventory, type Report } from './inventory.ts';
import { kubeletHoldings } from './kubelet-holdings.ts';
import { trackOwners, type OwnersState } from './owners.ts';
import { runtimeHoldings, type RuntimeOptions } from './runtime-holdings.ts';

interface Options extends RuntimeOptions {
  report: Report;
  hierarchy: string;
  state: OwnersState;
  root?: string;
}

export function observeHoldings({ report, hierarchy, state, root = '', ...options }: Options) {
  const inventory = new Inventory<Holding>(report);
  const owners = trackOwners(state);
  const kubelet = kubeletHoldings(root);
  const runtime = runtimeHoldings(root, owners, options);

  function poll() {
    const found = new FoundHoldings();
    owners.beginLook();
    kubelet.findForPods(found);
    // The kubelet makes these and the runtime makes its own in them, so one listing serves both.
    const cgroups = podCgroups(hierarchy);
    for (const { pod } of cgroups) found.add('cgroup', pod, pod);
    runtime.find(found, cgroups);
    kubelet.findForVolumes(found);
    inventory.replace(found.byKey);
    owners.endLook();
  }

  return {
    poll,
    inventory,
    noteBundle(id: string, bundle: Bundle) {
      owners.noteBundle(id, bundle);
      runtime.noteBundle(bundle);
    },
    noteExit: (id: string) => runtime.noteExit(id),
    noteCall(call: Extract<NodeReport, { kind: 'call' }>) {
      owners.noteCall(call);
      kubelet.noteCall(call);
      runtime.noteCall(call);
    },
  };
}
