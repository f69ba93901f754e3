// The combinations that are never run, so that a finding is Kubernetes' fault and not the injector's.
import { traitsOf } from './calls.ts';
import { isDeletedAt, type Cell } from './cell.ts';
import { WORKLOADS } from './workloads.ts';

export interface Omission {
  /** The answer would break the CRI's or CSI's contract. Otherwise the fault has nothing to act on, or repeats a cell. */
  breaksContract: boolean;
  reason: string;
}

export function whyLeftOut(cell: Cell): Omission | undefined {
  const breach = breachOfContract(cell);
  const reason = breach ?? whyPointless(cell);
  return reason === undefined ? undefined : { breaksContract: breach !== undefined, reason };
}

export function breachOfContract({
  fault,
  step: { method, when },
}: Pick<Cell, 'fault'> & { step: Omit<Cell['step'], 'second'> }): string | undefined {
  const { api, phase } = traitsOf(method);
  if (fault === 'not-found') {
    if (api !== 'cri') return 'in CSI, NotFound says that the volume does not exist, and it does';
    if (when === 'before' || phase === 'set-up') return 'NotFound would deny a container or sandbox that exists';
    // containerd gives this answer to a stop of a container that has been removed meanwhile.
    if (method !== 'StopContainer') return 'the CRI forbids an error for what has been reclaimed or removed already';
  }
  if (fault !== 'final-error' || when === 'before') return undefined;
  if (phase === 'set-up') return 'a final error says that nothing was set up, so what was would leak through our fault';
  return api === 'cri' ? 'the CRI forbids an error for what has been stopped or removed already' : undefined;
}

function whyPointless(cell: Cell): string | undefined {
  const { fault, step } = cell;
  const { api, holdsPod, mounted } = traitsOf(step.method);
  const { block, pods, deletedWhileStarting } = WORKLOADS[cell.workload];
  if (api === 'attach' && step.when === 'after' && !fault.endsWith('-error'))
    return 'attaching a loop device changes nothing on a node, so this is the cell before the call over again';
  if (fault === 'force-delete') {
    if (deletedWhileStarting) return 'the filesystem workload has this cell';
    return holdsPod ? undefined : 'the pod does not wait for this call, and may have gone';
  }
  if (fault !== 'busy-mount') return undefined;
  if (block) return 'a raw block volume has no mount to work in';
  if (!mounted.includes(step.when)) return 'the volume need not be mounted at this step';
  const hasAnotherUser = cell.successor === 'same-node' || (pods > 1 && !step.second);
  const staysInUse = !isDeletedAt(cell) || (hasAnotherUser && step.when === 'after');
  return staysInUse ? 'no unmount follows this step' : undefined;
}
