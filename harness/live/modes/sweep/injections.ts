// What each column of the grid does to a held call. Most name a fault of the table.
import type { GrpcCode } from '../../../agent/protocol.ts';
import type { Event } from '../../../history/events.ts';
import { traitsOf } from '../../../judging/grid/calls.ts';
import type { Cell } from '../../../judging/grid/cell.ts';
import { STATUS_PERIOD } from '../../../judging/kubernetes/timers.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { faultNamed, injectNamed } from '../../scenario/faults/by-name.ts';
import { reachesOthers } from '../../scenario/faults/inject.ts';
import type { ScenarioContext } from '../../scenario/scenario.ts';
import type { Volume } from '../../scenario/storage/volume.ts';
import type { Pod } from '../../scenario/workloads/pod.ts';

/** The answer that takes the place of the held call's. Its rule has to be armed before the call comes. */
export function answerFor({ fault, step }: Cell): GrpcCode | undefined {
  if (fault === 'transient-error') return 'Unavailable';
  if (fault === 'final-error') return traitsOf(step.method).api === 'cri' ? 'Unknown' : 'Internal';
  return fault === 'not-found' ? 'NotFound' : undefined;
}

export const needsOwnNode = (cell: Cell): boolean =>
  !answerFor(cell) && cell.fault !== 'force-delete' && reachesOthers(faultNamed(cell.fault).reach);

/** For a fault that outlasts the hold, gives what waits until Kubernetes has met it, and then heals it. */
export async function injectWhileHeld(
  { faults, namespace: { script } }: ScenarioContext,
  cell: Cell,
  { node, pod, volume }: { node: ClusterNode; pod: Pod; volume: Volume },
): Promise<(() => Promise<void>) | void> {
  if (answerFor(cell)) return;
  if (cell.fault === 'force-delete') {
    await script.witness(`pod ${pod.name} is still there`, () => pod.state.goneAt === undefined, 0);
    await pod.forceDelete();
    return pod.gone();
  }
  if (cell.fault === 'busy-mount') {
    const busy = await faults.holdMountBusy(node, volume, { innermostOf: pod });
    return async () => {
      // A kubelet that wants the volume for the successor does not try to unstage it again.
      await (cell.successor === 'same-node' ? busy.refusedAnUnmount() : busy.keptRefusingOrReleased());
      await busy.heal();
    };
  }
  const healAfter = await injectNamed(script, cell.fault, node);
  return () => healAfter(STATUS_PERIOD);
}

/** Does the history show the cell's fault meeting the very call that the rule `hold` caught? */
export function landedAtItsStep(
  cell: Cell,
  events: Event[],
  { run, hold, pod }: { run: string; hold: string; pod: Pick<Pod, 'name' | 'namespace'> },
): boolean {
  const calls = events.filter((event) => event.kind === 'call');
  const held = calls.find(({ stage, rule }) => stage === 'caught' && rule === hold);
  if (!held) return false;
  const end = calls.find(({ stage, node, id }) => stage === 'end' && node === held.node && id === held.id);
  if (answerFor(cell)) return end?.code === answerFor(cell) && end?.rule !== hold;

  const faults = events.filter((event) => event.kind === 'fault').filter((event) => event.run === run);
  const releasedAt = Math.min(
    end?.t ?? Infinity,
    faults.find(({ id, stage }) => id === hold && stage === 'healed')?.t ?? Infinity,
  );
  const isWhileHeld = (t: number) => t >= held.t && t <= releasedAt;
  if (cell.fault === 'force-delete') {
    const requests = events.filter((event) => event.kind === 'audit');
    return requests.some(
      ({ t, tookMs, namespace, name, grace }) =>
        namespace === pod.namespace && name === pod.name && grace === 0 && isWhileHeld(t - tookMs),
    );
  }
  // Killing the kubelet ends its calls, so the landing may be seen only after the call's end.
  const own = faults.filter(({ name }) => name === faultNamed(cell.fault).recordedAs);
  return own.some(({ t, stage }) => stage === 'begun' && isWhileHeld(t)) && own.some(({ stage }) => stage === 'landed');
}
