// The first workload is swept at every call. Each of the others is swept where it differs from the first.
import { traitsOf, type Method } from './calls.ts';

export interface Workload {
  /** Completes "Create …". */
  summary: string;
  sweptAt(method: Method): boolean;
  /** At these calls a second set of cells has its successor on the same node. */
  returnsAt?(method: Method): boolean;
  pods: number;
  block?: boolean;
  shape?: { subPath?: string; sidecars?: 'ready'[]; behaviour?: 'stubborn'; grace?: number };
  /** The pod is deleted while the call of its set-up is held. */
  deletedWhileStarting?: boolean;
  minimumKubernetes?: string;
}

const at =
  (...methods: Method[]) =>
  (method: Method) =>
    methods.includes(method);

/** Long enough that a stop which ought to have been cut short misses its deadline, even after a held call. */
const STUBBORN_GRACE_SECONDS = 40;

const TABLE = {
  filesystem: {
    summary: 'a pod that writes to a ReadWriteOnce CSI volume',
    sweptAt: () => true,
    returnsAt: (method) => traitsOf(method).api !== 'cri' && traitsOf(method).phase === 'teardown',
    pods: 1,
  },
  block: {
    summary: 'a pod that has a ReadWriteOnce CSI volume open as a raw block device',
    sweptAt: (method) => traitsOf(method).api === 'csi',
    pods: 1,
    block: true,
  },
  subpath: {
    summary: 'a pod that writes to a subPath of a ReadWriteOnce CSI volume',
    // The kubelet binds a subPath just before the one, and unbinds it just before the other.
    sweptAt: at('CreateContainer', 'NodeUnpublishVolume'),
    pods: 1,
    shape: { subPath: 'part' },
  },
  shared: {
    summary: 'two pods on one node that write to the same ReadWriteOnce CSI volume',
    sweptAt: at('NodeUnpublishVolume'),
    pods: 2,
  },
  sidecar: {
    summary: 'a pod with a sidecar, whose main container writes to a ReadWriteOnce CSI volume',
    sweptAt: at('StopContainer'),
    pods: 1,
    shape: { sidecars: ['ready'] },
    minimumKubernetes: '1.29',
  },
  stubborn: {
    summary: `a pod that ignores SIGTERM, has ${STUBBORN_GRACE_SECONDS} s of grace and writes to a ReadWriteOnce CSI volume`,
    sweptAt: at('StopContainer'),
    pods: 1,
    shape: { behaviour: 'stubborn', grace: STUBBORN_GRACE_SECONDS },
  },
  starting: {
    summary: 'a pod that writes to a ReadWriteOnce CSI volume',
    sweptAt: (method) => traitsOf(method).phase === 'set-up',
    pods: 1,
    deletedWhileStarting: true,
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof TABLE;

export const WORKLOADS: Record<WorkloadName, Workload> = TABLE;
export const WORKLOAD_NAMES = Object.keys(TABLE) as WorkloadName[];
