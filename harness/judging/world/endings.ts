// Why a pod or a container must stop, other than a deletion. The kubelet's decisions are heard of in up to three ways,
// any of which may be lost: its log, a Warning Event, and the status that it writes afterwards.
import type { EventOf } from '../../history/events.ts';
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import { CRITICAL_PRIORITY } from '../kubernetes/priority.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { hasNoMainToRun, hasRun, isFull, isTerminal, liveContainers, podName, restartsAfter } from './queries.ts';
import type { KubeletProcess, NodeState, PodState } from './state.ts';
import type { World } from './world.ts';

export const CAUSES = {
  eviction: 'a node-pressure eviction',
  'storage-limit': 'an eviction for its storage limit',
  preemption: "the kubelet's preemption",
  deadline: 'its active deadline',
  shutdown: "the node's shutdown",
  manifest: 'a change of its manifest',
  finished: 'the end of its main containers',
  sandbox: 'the loss of its sandbox',
  liveness: 'a failed liveness probe',
  startup: 'a failed startup probe',
  changed: 'a change of its spec',
};

export interface Ending {
  cause: keyof typeof CAUSES;
  t: number;
  /** It was told of only afterwards, so it began before `t`. */
  isLate?: boolean;
  /** The kubelet process of that time. */
  kubelet?: KubeletProcess;
  /** The one container that it is for, where that is known. */
  container?: string;
  /** What an eviction was to reclaim, such as `memory`. */
  resource?: string;
  /** The manifest's, before it changed. */
  revision?: string;
}

const KEPT_ENDINGS = 32;
const PER_CONTAINER: Ending['cause'][] = ['liveness', 'startup', 'changed'];
const FINAL: Ending['cause'][] = ['eviction', 'storage-limit', 'preemption', 'deadline', 'shutdown'];

const PROBE_KILL = /[Cc]ontainer (\S+) failed (liveness|startup) probe/;
const PROBE_FAILED = /SyncLoop \(probe\)" probe="(liveness|startup)" status="unhealthy"/;
const RECLAIMING = /viction manager: must evict pod\(s\) to reclaim(?:" resourceName="| )([a-z-]+)/;
const STORAGE_LIMIT = /^(Usage of EmptyDir|Pod ephemeral local storage|Container \S+ exceeded its local ephemeral)/;
/** As `namespace/name` or, before 1.21, `name_namespace(uid)`. */
const POD_IN_LINE = /([a-z0-9.-]+)_([a-z0-9-]+)\(|(?<=[["\s])([a-z0-9-]+)\/([a-z0-9.-]+)/g;

export const isPodWide = ({ cause }: Ending): boolean => !PER_CONTAINER.includes(cause);

/** The kubelet has given the pod up, and will report it Failed. */
export const isKubeletsDecision = ({ cause }: Ending): boolean => FINAL.includes(cause);

export const isCritical = ({ priority = 0, mirrorOf }: PodRecord): boolean =>
  mirrorOf !== undefined || priority >= CRITICAL_PRIORITY;

/** It runs, and nothing has begun to end it. */
export function isUndisturbed(pod: PodState): boolean {
  const { record, deletions, endings } = pod;
  const live = liveContainers(pod);
  const isEnding = deletions.length > 0 || endings.some(isPodWide) || live.some(({ firstStop }) => firstStop);
  return isFull(record) && !isTerminal(record.phase) && live.length > 0 && !isEnding;
}

export function addEnding(world: World, pod: PodState, news: Omit<Ending, 't'> & { t?: number }): void {
  const ending: Ending = { t: world.now, kubelet: pod.node?.kubelet, ...news };
  const { cause, isLate, kubelet } = ending;
  const repeats = (other: Ending) => other.cause === cause && (isLate || other.kubelet === kubelet);
  if (isPodWide(ending) && cause !== 'manifest' && pod.endings.some(repeats)) return;
  pod.endings = [...pod.endings, ending].slice(-KEPT_ENDINGS);
  pod.changedAt = world.now;
  // A startup probe is called unhealthy before its first result, too.
  if (isPodWide(ending) || ending.container)
    pod.timeline.add(
      ending.t,
      pod.node?.name ?? 'api',
      `${ending.container ?? podName(pod)} must stop: ${CAUSES[cause]}`,
    );
}

export function endingsInLog(world: World, { line, unit, node: name }: EventOf<'log'>): void {
  if (unit !== 'kubelet') return;
  const node = world.node(name);
  const add = (pods: (PodState | undefined)[], ending: Omit<Ending, 't'>) =>
    pods.forEach((pod) => pod && addEnding(world, pod, ending));
  const named = () => podsIn(world, node, /\bpod="[^"]*"/.exec(line)?.[0] ?? line).slice(0, 1);

  const [, container, probe] = PROBE_KILL.exec(line) ?? [];
  const failed = probe ?? PROBE_FAILED.exec(line)?.[1];
  node.reclaiming = RECLAIMING.exec(line)?.[1] ?? node.reclaiming;
  if (failed) add(named(), { cause: failed as Ending['cause'], container });
  else if (line.includes('Preempting pod')) add(named(), { cause: 'preemption' });
  else if (line.includes('Shutdown manager killing pod')) add(named(), { cause: 'shutdown' });
  else if (/SyncLoop \(?REMOVE(" source=|, )"(file|http)"/.test(line))
    add(podsIn(world, node, line), { cause: 'manifest' });
  else if (line.includes('pods ranked for eviction')) {
    // It evicts the first that it may.
    // The middle of a long line is left out.
    const first = podsIn(world, node, line.split('…')[0]!).find((pod) => !pod || !isCritical(pod.record!));
    add([first], { cause: 'eviction', resource: node.reclaiming });
  } else if (/viction manager: pod .*(is evicted|failed to evict)/.test(line)) {
    const pods = named().filter((pod) => !pod?.endings.some(({ cause }) => cause === 'eviction'));
    add(pods, { cause: pods[0]?.record?.limitsStorage ? 'storage-limit' : 'eviction', isLate: true });
  }
}

/** The latest of each name in a line of the kubelet's, or nothing in the place of one that is not known. */
export function podsIn(world: World, node: NodeState, text: string): (PodState | undefined)[] {
  return [...text.matchAll(POD_IN_LINE)].map(([, oldName, oldNamespace, namespace = oldNamespace, name = oldName]) =>
    world.podsByName.get(`${namespace}/${name}`)?.findLast((pod) => pod.node === node),
  );
}

/** From a Warning Event or, late, from the pod's status, which have the same words. */
export function endingInReason(
  world: World,
  pod: PodState,
  { reason, message = '' }: { reason?: string; message?: string },
  isLate?: true,
): void {
  const add = (cause: Ending['cause'], resource?: string) => addEnding(world, pod, { cause, resource, isLate });
  // A pod that is refused at admission has these reasons too.
  if (pod.containers.length === 0) return;
  if (reason === 'Evicted' && STORAGE_LIMIT.test(message)) add('storage-limit');
  else if (reason === 'Evicted') add('eviction', /low on resource: ([a-z-]+)/.exec(message)?.[1]);
  else if (reason === 'Preempting') add('preemption');
  else if (reason === 'DeadlineExceeded') add('deadline');
  else if (isLate && (reason === 'Terminated' || reason === 'Shutdown')) add('shutdown');
}

export function endingsInRecord(world: World, pod: PodState, record: PodRecord): void {
  const { previous } = pod;
  if (!isFull(record)) return;
  if (record.reason !== previous?.reason) endingInReason(world, pod, record, true);
  for (const [index, { name, revision }] of record.containers.entries()) {
    if (previous && previous.containers[index]?.revision !== revision)
      addEnding(world, pod, { cause: 'changed', container: name });
  }
  if (mayStopSidecars(record)) noteFinished(world, pod);

  if (record.started && previous && !previous.started && !pod.blind) pod.admittedAt = world.now;
  const { activeDeadlineSeconds: seconds } = record;
  if (seconds === undefined || pod.admittedAt === undefined) return;
  if (pod.admittedAt === world.now || seconds !== previous?.activeDeadlineSeconds)
    world.activeDeadlines.set(pod, pod.admittedAt + seconds * SECOND);
}

export function passActiveDeadlines(world: World): void {
  for (const [pod, at] of world.activeDeadlines) {
    const hasEnded = pod.goneAt !== undefined || pod.deletions.length > 0 || isTerminal(pod.record!.phase);
    // One whose containers have exited may have finished in time.
    const mayHaveFinished = hasRun(pod) && liveContainers(pod).length === 0 && pod.record!.restartPolicy !== 'Always';
    if (!hasEnded && (world.now < at || mayHaveFinished)) continue;
    world.activeDeadlines.delete(pod);
    if (!hasEnded) addEnding(world, pod, { cause: 'deadline' });
  }
}

/** The sidecars' grace runs from the last exit, unless it began with a stop of the main containers. */
function noteFinished(world: World, pod: PodState): void {
  if (pod.endings.some(({ cause }) => cause === 'finished')) return;
  const runs = pod.containers.filter(({ name, spec }) => name !== undefined && spec?.role !== 'sidecar');
  const t = Math.max(...runs.map(({ diedAt = Infinity, firstStop }) => (firstStop ? Infinity : diedAt)));
  const wasSeen = pod.record!.containers.every(
    ({ id, role }) => !id || role !== 'main' || runs.some((run) => run.id === id),
  );
  addEnding(world, pod, wasSeen && Number.isFinite(t) ? { cause: 'finished', t } : { cause: 'finished', isLate: true });
}

/**
 * It has sidecars, and the end of its other containers is a cause to stop them. A deleted pod has a cause already.
 * Unlike `hasRunItsCourse`, this holds even if another container's rule could yet restart them all.
 */
function mayStopSidecars(record: PodRecord): boolean {
  const { containers, deletionGrace } = record;
  if (deletionGrace !== undefined || !containers.some(({ role }) => role === 'sidecar')) return false;
  const isFinal = (each: ContainerRecord) =>
    each.exitCode !== undefined && !each.restartsAll && restartsAfter(record, each, each.exitCode) === false;
  return hasNoMainToRun(record, isFinal);
}
