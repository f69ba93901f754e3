// What a plan is about: a pod named `writer`, and its volume.
import { WORKLOADS } from '../workloads.ts';
import type { Point } from './points.ts';

export interface PlanWorkload {
  summary: string;
  storage?: 'csi' | 'block' | 'fibre-channel';
  /** Options of `pods.create`. */
  shape?: object;
  /** Another pod on the node has the volume from before the writer until after it. */
  hasNeighbour?: boolean;
  minimumKubernetes?: string;
}

function ofGrid(name: keyof typeof WORKLOADS): PlanWorkload {
  const { summary, block, shape, pods, minimumKubernetes } = WORKLOADS[name];
  return { summary, storage: block ? 'block' : 'csi', shape, hasNeighbour: pods > 1, minimumKubernetes };
}

const writing = (which: string, shape: object): PlanWorkload => ({
  summary: `a pod that ${which}, and writes to a ReadWriteOnce CSI volume`,
  storage: 'csi',
  shape,
});

const TABLE = {
  filesystem: ofGrid('filesystem'),
  block: ofGrid('block'),
  subpath: ofGrid('subpath'),
  shared: ofGrid('shared'),
  sidecar: ofGrid('sidecar'),
  stubborn: ofGrid('stubborn'),
  'pre-stop': writing('has a preStop hook', { preStop: 'brief' }),
  'hanging-pre-stop': writing('has a preStop hook that hangs', { preStop: 'hangs', grace: 10 }),
  once: writing('is never restarted', { restartPolicy: 'Never' }),
  'fibre-channel': { summary: 'a pod that writes to a ReadWriteOnce Fibre Channel volume', storage: 'fibre-channel' },
  'no-volume': { summary: 'a pod with no volume' },
} satisfies Record<string, PlanWorkload>;

export type PlanWorkloadName = keyof typeof TABLE;

export const PLAN_WORKLOADS: Record<PlanWorkloadName, PlanWorkload> = TABLE;
export const PLAN_WORKLOAD_NAMES = Object.keys(TABLE) as PlanWorkloadName[];

export const usesCsi = ({ storage }: PlanWorkload): boolean => storage === 'csi' || storage === 'block';

export function makesCall(name: PlanWorkloadName, { side, method = 'ListPodSandbox', second }: Point): boolean {
  if (second) return name === 'sidecar';
  if (side !== 'volume') return true;
  const workload = PLAN_WORKLOADS[name];
  return usesCsi(workload) && (!workload.hasNeighbour || /^Node(Unp|P)ublish/.test(method));
}
