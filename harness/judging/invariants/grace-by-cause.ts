// The grace that each ending promises a container. Where the history cannot tell which of two is meant, it is a range.
// https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/
// https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#graceful-node-shutdown
// https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/
import type { PodRecord } from '../../history/records.ts';
import { FILE_CHECK, SECOND, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { isCritical, type Ending } from '../world/endings.ts';
import { hasFixedUid, manifestsOf } from '../world/manifests.ts';
import { isFull } from '../world/queries.ts';
import type { ContainerState } from '../world/state.ts';
import { API_LAG, NODE_LAG } from '../world/tolerances.ts';
import { failedProbe } from './failed-probe.ts';

export interface Grace {
  ending: Ending;
  leastMs: number;
  mostMs: number;
  /** When the kubelet has to know that it must stop the container. Absent if it only may. */
  dueAt?: number;
}

type Terms = Omit<Grace, 'ending'> | undefined;
type Rule = (ending: Ending, container: ContainerState, record: PodRecord) => Terms;

const NONE: readonly Grace[] = [];
const SIGNALS: Record<string, RegExp> = {
  memory: /memory\.available$/i,
  'ephemeral-storage': /fs\.available$/,
  inodes: /fs\.inodesFree$/,
  pids: /^pid\./,
};
/** These the kubelet decides on, and forgets if it restarts. */
const DECIDED: Ending['cause'][] = ['eviction', 'storage-limit', 'preemption', 'shutdown', 'liveness', 'startup'];

const exactly = (seconds: number, dueAt?: number) => ({ leastMs: seconds * SECOND, mostMs: seconds * SECOND, dueAt });
/** A restart after its death changes nothing of what it was owed. */
const kubeletOver = ({ diedUnder, node }: ContainerState) => diedUnder ?? node.kubelet;
const upTo = (seconds: number) => ({ leastMs: 0, mostMs: seconds * SECOND });

/** One that gives nothing finds that the ending is not this container's, or that Kubernetes does not allow it. */
const RULES: Record<Ending['cause'], Rule> = {
  eviction({ t, kubelet, resource = '' }, _, record) {
    const [config, signals] = [kubelet?.config, SIGNALS[resource]];
    if (isCritical(record)) return undefined;
    if (!config || !signals) return upTo(record.grace);
    const has = (thresholds: string[]) => thresholds.some((signal) => signals.test(signal));
    const most = config.evictionMaxPodGracePeriod;
    const soft = most < 0 ? record.grace : Math.min(most, record.grace);
    if (has(config.evictionHard)) return { ...upTo(has(config.evictionSoft) ? soft : 0), dueAt: t };
    return has(config.evictionSoft) ? exactly(soft, t) : undefined;
  },
  'storage-limit': ({ t }, _, record) => (record.limitsStorage && !isCritical(record) ? exactly(0, t) : undefined),
  preemption: ({ t }, _, { grace }) => exactly(grace, t),
  deadline({ t, isLate }, { pod, firstStop }, { grace, activeDeadlineSeconds = Infinity }) {
    // Its startTime is no earlier than its binding, less the fraction of a second that the API drops.
    const earliest = pod.progress.boundAt + activeDeadlineSeconds * SECOND - SECOND - API_LAG;
    const isEarly = pod.admittedAt !== undefined && (firstStop?.t ?? Infinity) < earliest;
    return isEarly ? undefined : exactly(grace, isLate ? undefined : t);
  },
  shutdown(ending, _, record) {
    const period = shutdownPeriodOf(ending, record);
    return period
      ? exactly(Math.min(record.grace, period.seconds), ending.t)
      : { ...upTo(record.grace), dueAt: ending.t };
  },
  manifest(ending, container, { grace }) {
    const { pod, startedAt } = container;
    const { t, revision, kubelet } = ending;
    const declared = manifestsOf(pod);
    const isRemoved = declared.length === 0 && ending === pod.endings.findLast((each) => each.revision !== undefined);
    if (startedAt > t + STATUS_PERIOD && !isRemoved) return undefined;
    const own = pod.endings.find((each) => each.revision !== undefined && each.t >= startedAt)?.revision;
    const isReplaced =
      revision !== undefined && startedAt <= t && !hasFixedUid(pod) && declared.every((each) => each.revision !== own);
    const dueAt = isRemoved || isReplaced ? t + FILE_CHECK : undefined;
    // A kubelet that never read the manifest knows nothing of its grace.
    return kubelet === kubeletOver(container) ? exactly(grace, dueAt) : { ...upTo(grace), dueAt };
  },
  finished: ({ t }, { spec }, { grace }) => (spec?.role === 'sidecar' ? exactly(grace, t) : undefined),
  liveness: afterProbe,
  startup: afterProbe,
  sandbox: (_, __, { grace }) => exactly(grace),
  changed({ t, container: name }, container, { grace }) {
    // The next run is made from the new spec, unless the kubelet was making it already.
    const isNewer = container.pod.containers.some(
      (each) =>
        each.name === name && each.startedAt < container.startedAt && (each.firstStop?.t ?? -Infinity) > t - API_LAG,
    );
    return container.name === name && !isNewer ? exactly(grace) : undefined;
  },
};

/** Nothing for a history that did not record what it takes. */
export function gracesOf(container: ContainerState): readonly Grace[] {
  const { pod, firstStop } = container;
  const { record } = pod;
  if (!isFull(record) || (pod.endings.length === 0 && !firstStop)) return NONE;
  const { diedAt = Infinity, sandboxStoppedAt } = sandboxOf(container) ?? {};
  // One that lived until the kubelet stopped it was not lost, however soon that came after its containers' stop.
  const lostAt = sandboxStoppedAt === undefined ? diedAt : Infinity;
  const isSandboxLost = firstStop !== undefined && lostAt <= firstStop.t + NODE_LAG;
  const endings: Ending[] = isSandboxLost ? [...pod.endings, { cause: 'sandbox', t: lostAt }] : pod.endings;
  if (endings.length === 0) return NONE;
  return endings.flatMap((ending) => {
    const terms = RULES[ending.cause](ending, container, record);
    if (!terms) return [];
    const isForgotten = DECIDED.includes(ending.cause) && ending.kubelet !== kubeletOver(container);
    return { ending, ...(isForgotten ? upTo(Math.max(record.grace, terms.mostMs / SECOND)) : terms) };
  });
}

/** Nothing for a static pod: admission gives its mirror a priority that it need not have itself. */
export function shutdownPeriodOf({ kubelet }: Ending, { priority = 0, mirrorOf }: PodRecord) {
  const periods = mirrorOf ? undefined : kubelet?.config?.shutdownGracePeriods;
  return periods?.findLast((each) => each.priority <= priority) ?? periods?.[0];
}

export const sandboxOf = ({ pod, startedAt }: ContainerState): ContainerState | undefined =>
  pod.containers.findLast((each) => each.name === undefined && each.startedAt <= startedAt + NODE_LAG);

function afterProbe(ending: Ending, container: ContainerState, record: PodRecord): Terms {
  const failed = failedProbe(ending, container);
  return failed && exactly(failed.grace ?? record.grace, failed.dueAt);
}
