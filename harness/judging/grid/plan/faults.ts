// How a plan uses each fault of the scenarios' table: where it can act, what it holds up, and when it has been met.
// Faults at one step are injected in this order, so that a restart comes after what it is to make a daemon forget.
import { METHODS, traitsOf, type Method } from '../calls.ts';
import { breachOfContract } from '../left-out.ts';
import { between, RUNNING, type Point } from './points.ts';
import { call, Name, NODE, perhaps, VOLUME, WRITER, type Statement } from './statement.ts';
import { usesCsi, type PlanWorkload } from './workloads.ts';

export interface PlanFault {
  /** Completes "At that step, …". */
  summary: string;
  /** An answer is armed before its call comes. The others are injected once the step is reached. */
  kind: 'answer' | 'damage' | 'outage';
  /** Whose work it upsets. The kubelet has a part in all of it. */
  side?: Point['side'] | 'kubelet';
  at: (point: Point, workload: PlanWorkload) => boolean;
  /** For an answer to a CRI or CSI call. */
  code?: (point: Point) => string;
  /** Otherwise. The value of the last is what heals it. */
  inject?: Statement[];
  isHealedAtOnce?: boolean;
  afterEnding?: Statement[];
  /** Its name in the scenario, if its own would mislead. */
  called?: string;
  /** If it lasts, the calls that cannot succeed until it is healed. An answer's is its own call. */
  blocks?: readonly string[] | 'all' | 'own';
  /** Those calls are still made. */
  letsCallsCome?: boolean;
  /** It is a rule, which passes over a call that is being held already. */
  isRule?: boolean;
  /** Waits until Kubernetes has run into it, given its name in the scenario. */
  met?(name: string): Statement;
  /** It and another fault on the same part cannot both be injected at one step. */
  part?: 'kubelet' | 'runtime' | 'driver' | 'network' | 'mount';
  reach?: 'node' | 'cluster';
  powersOff?: boolean;
  takesClaim?: boolean;
  /** A search combines the `first` ones before the others. One that is much like another, or stops all other plans, is `never` chosen unless named. */
  tried: 'first' | 'later' | 'never';
}

const CSI = METHODS.filter((method) => traitsOf(method).api === 'csi');
const RUN_SANDBOX = 'before-run-pod-sandbox';
const caught = (name: string) => perhaps(`${name}.caught`);
const WRITER_TO_BE = { namespace: new Name('namespace.name'), name: 'writer' };

/** Attaching a loop device changes nothing on a node, so only an answer tells the step after it from the one before. */
const onNode = ({ method, when }: Point) => !(method?.startsWith('Controller') && when === 'after');
const whileRunning = (point: Point) => point === RUNNING;
const hasFiles = ({ storage }: PlanWorkload) => storage === 'csi' || storage === 'fibre-channel';
const finalCode = ({ side }: Point) => (side === 'runtime' ? 'Unknown' : 'Internal');

function answer(summary: string, like: 'transient-error' | 'final-error' | 'not-found', code: PlanFault['code']) {
  const at = ({ method, when, phase }: Point) =>
    when !== undefined &&
    method !== 'ListPodSandbox' &&
    !breachOfContract({ fault: like, step: { method: method as Method, when } }) &&
    // It would say that nothing is staged, and the volume is.
    !(like === 'final-error' && phase === 'recovery' && method === 'NodeStageVolume');
  return { summary, kind: 'answer', code, at, met: caught, tried: 'later' } satisfies PlanFault;
}

function lasting(summary: string, once: PlanFault): PlanFault {
  // The kubelet sees for itself what the runtime has done, and does not ask again.
  const isRetried = ({ side, when }: Point) => side === 'volume' || when === 'before';
  const at: PlanFault['at'] = (point, workload) => once.at(point, workload) && isRetried(point);
  return { ...once, summary, at, blocks: 'own', letsCallsCome: true, tried: 'first' };
}

const outage = (summary: string, path: string, more: Partial<PlanFault> & Pick<PlanFault, 'tried'>): PlanFault => ({
  summary,
  kind: 'outage',
  at: onNode,
  inject: [call(`faults.${path}`, NODE)],
  reach: 'node',
  ...more,
});

const KUBELET = { side: 'kubelet', part: 'kubelet' } as const;
const RUNTIME = { side: 'runtime', part: 'runtime' } as const;
const NETWORK = { side: 'kubelet', part: 'network', blocks: 'all' } as const;
const DRIVER = {
  side: 'volume',
  part: 'driver',
  blocks: CSI,
  at: (point: Point, workload: PlanWorkload) => onNode(point) && usesCsi(workload),
} as const;
const BUSY = { kind: 'damage', side: 'volume', part: 'mount', letsCallsCome: true, tried: 'first' } as const;
const refused = (name: string) => perhaps(`${name}.refusedAnUnmount`);
const CNI = { side: 'runtime', letsCallsCome: true, met: caught, reach: 'node', tried: 'first' } as const;

const transient = answer('the call is answered Unavailable once', 'transient-error', () => 'Unavailable');
const final = answer('the call is answered with a final error once', 'final-error', finalCode);

const TABLE = {
  'transient-error': transient,
  'final-error': final,
  'not-found': answer('the call is answered NotFound once', 'not-found', () => 'NotFound'),
  'lasting-error': lasting('the call keeps being answered Unavailable', transient),
  'lasting-final-error': lasting('the call keeps being answered with a final error', final),
  'failing-cni-add': {
    ...CNI,
    summary: 'CNI ADD keeps failing half way',
    kind: 'answer',
    at: ({ id }) => id === RUN_SANDBOX,
    inject: [call('faults.failCni', NODE, 'ADD', WRITER_TO_BE)],
    blocks: 'own',
  },
  'stop-kubelet': outage('the kubelet is stopped', 'stopKubelet', { ...KUBELET, blocks: 'all', tried: 'first' }),
  'pause-kubelet': outage('the kubelet is frozen', 'pauseKubelet', { ...KUBELET, blocks: 'all', tried: 'never' }),
  'lose-mounts': outage("the node loses the pod's mounts, as in a reboot", 'stopKubelet', {
    ...KUBELET,
    at: (point, workload) => whileRunning(point) && hasFiles(workload) && !workload.hasNeighbour,
    called: 'outage',
    afterEnding: [call('faults.loseMounts', NODE, WRITER)],
    blocks: 'all',
    tried: 'first',
  }),
  'pause-runtime': outage('containerd is frozen', 'pauseRuntime', { ...RUNTIME, blocks: 'all', tried: 'never' }),
  partition: outage('the node is cut off', 'partition', { ...NETWORK, tried: 'later' }),
  'long-partition': outage('the node is cut off until it is not Ready', 'partition', {
    ...NETWORK,
    met: () => call('nodes.unready', NODE),
    tried: 'later',
  }),
  'restart-driver': outage('the CSI driver is stopped', 'stopDriver', {
    ...DRIVER,
    called: 'stopDriver',
    tried: 'first',
  }),
  'failing-driver': outage('the CSI driver fails every call', 'failingDriver', {
    ...DRIVER,
    isRule: true,
    met: caught,
    tried: 'first',
  }),
  'failing-cni-del': {
    ...CNI,
    summary: 'CNI DEL keeps failing',
    kind: 'damage',
    at: ({ id }) => [RUN_SANDBOX, RUNNING.id, 'before-stop-pod-sandbox'].includes(id),
    inject: [call('faults.failCni', NODE, 'DEL', WRITER)],
    blocks: ['StopPodSandbox'],
  },
  'busy-mount': {
    ...BUSY,
    summary: "a process keeps the pod's mount busy",
    at: (point, workload) =>
      hasFiles(workload) && between('after-node-publish-volume', 'before-node-unpublish-volume')(point),
    inject: [call('faults.holdMountBusy', NODE, VOLUME, { innermostOf: WRITER })],
    blocks: ['NodeUnpublishVolume'],
    met: refused,
  },
  'busy-global-mount': {
    ...BUSY,
    summary: 'a process keeps the global mount busy',
    at: (point, workload) =>
      hasFiles(workload) && between('after-node-stage-volume', 'before-node-unstage-volume')(point),
    inject: [call('faults.holdMountBusy', NODE, VOLUME)],
    blocks: ['NodeUnstageVolume'],
    met: refused,
  },
  'kill-sandbox': {
    summary: 'the sandbox is killed',
    kind: 'damage',
    side: 'runtime',
    at: between('before-create-container', 'before-stop-pod-sandbox'),
    inject: [call('faults.killSandbox', WRITER)],
    tried: 'first',
  },
  'truncate-volume-data': {
    summary: 'vol_data.json is emptied',
    kind: 'damage',
    side: 'volume',
    at: (point, { storage }) => whileRunning(point) && storage === 'csi',
    inject: [call('faults.truncateVolumeData', NODE, WRITER, VOLUME)],
    tried: 'first',
  },
  'delete-claim': {
    summary: 'the claim is deleted',
    kind: 'damage',
    side: 'volume',
    at: (point, { storage }) => whileRunning(point) && storage !== undefined,
    inject: [call('volume.deleteClaim')],
    takesClaim: true,
    tried: 'first',
  },
  'force-delete': {
    summary: 'the pod is force-deleted',
    kind: 'damage',
    at: between('before-stop-container', 'after-node-unpublish-volume'),
    inject: [call('writer.forceDelete')],
    tried: 'later',
  },
  'restart-runtime': outage('containerd is restarted', 'restartRuntime', { ...RUNTIME, tried: 'first' }),
  'kill-runtime': outage('containerd is killed', 'killRuntime', { ...RUNTIME, tried: 'never' }),
  'kill-kubelet': outage('the kubelet is killed', 'killKubelet', { ...KUBELET, tried: 'first' }),
  'restart-kubelet': outage('the kubelet is restarted', 'restartKubelet', { ...KUBELET, tried: 'never' }),
  'restart-controller-manager': outage('the controller manager is killed', '', {
    inject: [call('faults.restartControllerManager')],
    reach: 'cluster',
    tried: 'never',
  }),
  reboot: outage('the node reboots', 'rebootNode', { side: 'kubelet', powersOff: true, tried: 'later' }),
  'power-cut': outage('the node loses its power, and boots', 'killNode', {
    side: 'kubelet',
    isHealedAtOnce: true,
    powersOff: true,
    tried: 'later',
  }),
} satisfies Record<string, PlanFault>;

export type PlanFaultName = keyof typeof TABLE;

export const PLAN_FAULTS: Record<PlanFaultName, PlanFault> = TABLE;
export const PLAN_FAULT_NAMES = Object.keys(TABLE) as PlanFaultName[];
