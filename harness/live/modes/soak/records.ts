// A soak's work and faults as the history records them: in a sweep's words, so that a finding can be shrunk to a plan.
import type { PlanRecord } from '../../../history/plans.ts';
import type { EndingName } from '../../../judging/grid/plan/endings.ts';
import type { PlanWorkloadName } from '../../../judging/grid/plan/workloads.ts';
import { spelledDuration } from '../../../judging/judge/span.ts';
import type { PlannedFault, Recipe, Workload } from './plan.ts';

/** These get a pod of their own, as those of the churn may go at any moment. */
const OWN_WORK: Record<string, PlanRecord['work'] | undefined> = {
  'kill-sandbox': [{ kind: 'no-volume' }],
  'busy-mount': [{ kind: 'fibre-channel', volume: true }],
};

export const recordOfRecipe = ({ workloads, ending }: Recipe): PlanRecord => ({
  work: workloads.map((workload) => ({ ...nearestTo(workload), drawn: workload })),
  moves: [{ step: 'running', action: ending === 'whole' ? 'delete-namespace' : 'delete' }],
});

export const recordOfFault = ({ at, name, holdMs }: PlannedFault, node: string): PlanRecord => ({
  work: OWN_WORK[name] ?? [],
  moves: [{ step: spelledDuration(at), action: name, node, holdMs }],
});

function nearestTo(workload: Workload): { kind: PlanWorkloadName; volume?: boolean; ending?: EndingName } {
  switch (workload.kind) {
    case 'pod':
    case 'deployment':
      return { kind: workload.manner === 'plain' ? 'no-volume' : workload.manner };
    case 'job':
      return { kind: 'no-volume', ending: 'completion' };
    case 'stateful-set': {
      const onCsi = workload.stubborn ? 'stubborn' : 'filesystem';
      return { kind: workload.volume === 'csi' ? onCsi : workload.volume, volume: true };
    }
    default: {
      const ending = workload.kind === 'ends-by-itself' ? workload.ending : undefined;
      return { kind: workload.volume ? 'filesystem' : 'no-volume', volume: workload.volume, ending };
    }
  }
}
