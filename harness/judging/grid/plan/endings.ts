// Every way in which a plan's pod can end. A static pod's are missing, as it can have no claim.
import { call, Name, NODE, type Statement } from './statement.ts';

export interface Ending {
  /** Completes "The pod …". */
  summary: string;
  /** Who brings it about. Only `api` needs no kubelet, and only it can meet a pod that has yet to run. */
  by: 'api' | 'node' | 'itself';
  /** Added to the options of `pods.create`. */
  shape?: object;
  /** Before the pod is made. */
  prepare?: Statement[];
  act?: Statement[];
  /** What becomes of the pod's object. Unless it is deleted, the plan deletes it afterwards. */
  leaves: 'deleted' | 'finished' | 'either';
  /** No StopContainer is needed. */
  exitsAlone?: boolean;
  powersOff?: boolean;
  /** Other pods would suffer it too, and so would a successor on that node. */
  takesNode?: boolean;
  takesClaim?: boolean;
  minimumKubernetes?: string;
}

const DELETED = { by: 'api', leaves: 'deleted' } as const;
const PRESSURE = { 'memory.available': '99.99%' };
const NEVER = { restartPolicy: 'Never' };
const FAILS = { result: 'fails', after: 5 };
const terminating = call('writer.terminating');

const byItself = (summary: string, shape: object, more?: Partial<Ending>): Ending => ({
  summary,
  by: 'itself',
  leaves: 'finished',
  shape,
  ...more,
});

const evicted = (summary: string, settings: object): Ending => ({
  summary,
  by: 'node',
  leaves: 'finished',
  takesNode: true,
  // Under memory pressure, a restarted kubelet would turn away a pod with no requests.
  shape: { requests: { cpu: '1m' } },
  act: [call('faults.configureKubelet', NODE, settings)],
});

const preempted = { takesNode: true, shape: { large: true } };
const preemptor = (options: object) => call('pods.create', { name: 'preemptor', large: true, ...options });

const TABLE = {
  delete: { ...DELETED, summary: 'is deleted', act: [call('writer.delete')] },
  'force-delete': { ...DELETED, summary: 'is force-deleted', act: [call('writer.forceDelete')] },
  evict: { ...DELETED, summary: 'is evicted through the API', act: [call('writer.evict')] },
  'delete-namespace': {
    ...DELETED,
    summary: 'loses its namespace',
    takesClaim: true,
    act: [call('namespace.delete'), terminating],
  },
  taint: {
    ...DELETED,
    summary: 'is driven out by a NoExecute taint',
    takesNode: true,
    act: [call('faults.taintNoExecute', NODE), terminating],
  },
  'scheduler-preemption': {
    ...preempted,
    summary: 'is preempted by the scheduler',
    by: 'node',
    leaves: 'deleted',
    act: [
      preemptor({
        priorityClass: 'system-cluster-critical',
        nodeSelector: { 'kubernetes.io/hostname': new Name('node.name') },
      }),
      terminating,
    ],
  },
  'kubelet-preemption': {
    ...preempted,
    summary: 'is preempted by its kubelet',
    by: 'node',
    leaves: 'finished',
    act: [preemptor({ priorityClass: 'system-node-critical', on: NODE })],
  },
  'hard-eviction': evicted('meets a hard eviction threshold', { evictionHard: PRESSURE }),
  'soft-eviction': evicted('meets a soft eviction threshold', {
    evictionSoft: PRESSURE,
    evictionSoftGracePeriod: { 'memory.available': '5s' },
    evictionMaxPodGracePeriod: 8,
  }),
  'graceful-shutdown': {
    summary: 'is stopped by a graceful node shutdown',
    by: 'node',
    leaves: 'either',
    takesNode: true,
    powersOff: true,
    minimumKubernetes: '1.21',
    prepare: [call('faults.enableGracefulShutdown', NODE, { shutdownGracePeriod: '30s' })],
    act: [call('faults.rebootNode', NODE)],
  },
  deadline: byItself('outlives its deadline', { deadline: 20 }),
  'liveness-probe': byItself('fails its liveness probe', { ...NEVER, liveness: FAILS }),
  'startup-probe': byItself('fails its startup probe', { ...NEVER, startup: FAILS }, { minimumKubernetes: '1.18' }),
  'storage-limit': byItself('goes over its storage limit', { exceeds: 'storage' }),
  'out-of-memory': byItself('goes over its memory limit', { ...NEVER, exceeds: 'memory' }, { exitsAlone: true }),
  completion: byItself('runs to completion', { behaviour: 'succeeds' }, { exitsAlone: true }),
} satisfies Record<string, Ending>;

export type EndingName = keyof typeof TABLE;

export const ENDINGS: Record<EndingName, Ending> = TABLE;
export const ENDING_NAMES = Object.keys(TABLE) as EndingName[];
