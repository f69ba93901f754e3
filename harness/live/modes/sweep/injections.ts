// How each fault of the grid is injected while a call is held.
import type { GrpcCode } from '../../../agent/protocol.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { Fault } from '../../scenario/faults/inject.ts';
import { traitsOf } from '../../../judging/grid/calls.ts';
import type { Cell, FaultName } from '../../../judging/grid/cell.ts';
import { STATUS_PERIOD } from '../../../judging/kubernetes/timers.ts';
import type { ScenarioContext } from '../../scenario/scenario.ts';
import type { Pod } from '../../scenario/workloads/pod.ts';
import type { Volume } from '../../scenario/storage/volume.ts';

/** These reach the whole node, so their cells have it to themselves. */
export const NODE_FAULTS: FaultName[] = ['kill-kubelet', 'restart-runtime', 'restart-driver', 'partition'];

interface Victim {
  node: ClusterNode;
  pod: Pod;
  volume: Volume;
}

/** The answer that takes the place of the held call's. Its rule has to be armed before the call comes. */
export function answerFor({ fault, step }: Cell): GrpcCode | undefined {
  if (fault === 'transient-error') return 'Unavailable';
  if (fault === 'final-error') return traitsOf(step.method).api === 'cri' ? 'Unknown' : 'Internal';
  return fault === 'not-found' ? 'NotFound' : undefined;
}

/** For a fault that outlasts the hold, gives what waits until Kubernetes has met it, and then heals it. */
export async function inject(
  { faults, namespace: { script }, witness }: ScenarioContext,
  { fault, successor }: Cell,
  { node, pod, volume }: Victim,
): Promise<(() => Promise<void>) | undefined> {
  const forAStatusPeriod = (standing: Fault) => async () => {
    const until = script.world.now + STATUS_PERIOD;
    await witness('the fault has stood for a status period', () => script.world.now > until);
    await standing.heal();
  };
  switch (fault) {
    case 'kill-kubelet':
      await faults.killKubelet(node);
      return undefined;
    case 'restart-runtime':
      await faults.restartRuntime(node);
      return undefined;
    case 'restart-driver':
      return forAStatusPeriod(await faults.stopDriver(node));
    case 'partition':
      return forAStatusPeriod(await faults.partition(node));
    case 'force-delete':
      await script.witness(`pod ${pod.name} is still there`, () => pod.state.goneAt === undefined, 0);
      await pod.forceDelete();
      await pod.gone();
      return undefined;
    case 'busy-mount': {
      const busy = await faults.holdMountBusy(node, volume, { innermostOf: pod });
      return async () => {
        // A kubelet that wants the volume for the successor does not try to unstage it again.
        await (successor === 'same-node' ? busy.refusedAnUnmount() : busy.keptRefusingOrReleased());
        await busy.heal();
      };
    }
    default:
      return undefined;
  }
}
