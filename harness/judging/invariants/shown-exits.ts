// What a status says of its containers' ended runs, against the runtime and its own last word. Part of status-tells-truth.
import type { ContainerRecord, PodRecord } from '../../history/records.ts';
import { promises } from '../kubernetes/promises.ts';
import { isFull } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { diedOfOom } from './oom-kills.ts';
import { canRestartAll, isRefused, MADE_UP } from './pod-status.ts';
import { hasLostSandbox, type Untruth } from './shown-phase.ts';
import { SIGKILLED } from './stops.ts';

type Exit = Pick<ContainerRecord, 'id' | 'exitCode' | 'reason' | 'hasMessage'>;

export function* untrueExits(world: World, pod: PodState, record: PodRecord): Iterable<Untruth> {
  for (const [index, now] of record.containers.entries()) {
    const before = pod.previous?.containers[index];
    const { name, id, state, exitCode } = now;
    const isNews = state === 'terminated' && (before?.state !== state || before.exitCode !== exitCode);
    if (isNews && exitCode === 0 && !pod.preexisting && !everStarted(pod, name, id))
      yield { clause: 'false-success', text: `reports exit code 0 for container ${name}, which never started` };
    if (!before || !isFull(record) || canRestartAll(record) || pod.progress.misinformed) continue;
    if (isNews && isStillToCome(pod, record, now))
      yield { clause: 'never-ran', text: `shows container ${name} as terminated, although it was never initialized` };
    yield* againstRuntime(pod, before, now);
    // A static pod's status starts afresh with its kubelet, and a refusal replaces a status whole.
    if (record.mirrorOf === undefined && !isRefused(record)) yield* againstLastWord(world, pod, before, now);
  }
}

function everStarted(pod: PodState, name: string, id: string | undefined): boolean {
  const { containers, started, progress, calls } = pod;
  const { container, effect, code } = calls.get('StartContainer')?.ended ?? {};
  const isStartInDoubt = id !== undefined && container === id && !(effect ?? code === 'OK');
  if (isStartInDoubt) return containers.some((each) => each.id === id) || Boolean(progress.runs.get(id)?.exits.length);
  return (
    containers.some((each) => each.name === name) || (id === undefined ? started.length > 0 : started.includes(id))
  );
}

/** A pod that is deleted or ended is given exit codes for what never ran, so that it can have a terminal phase. */
const isStillToCome = (pod: PodState, { containers, reason }: PodRecord, { role, id, lastState }: ContainerRecord) =>
  role === 'main' &&
  (id ?? lastState ?? reason) === undefined &&
  pod.deletions.length === 0 &&
  containers.some((each) => each.role === 'init' && each.exitCode !== 0);

const exitsOf = (status: ContainerRecord): Exit[] =>
  [status.state === 'terminated' ? status : undefined, status.lastState].filter((each) => each !== undefined);

const inWords = ({ exitCode, reason }: Exit): string => `${exitCode}${reason ? ` (${reason})` : ''}`;

function* againstRuntime(pod: PodState, before: ContainerRecord, now: ContainerRecord): Iterable<Untruth> {
  const earlier = exitsOf(before);
  const news = exitsOf(now).filter(
    (each) => !earlier.some((old) => old.id === each.id && inWords(old) === inWords(each)),
  );
  for (const shown of news) {
    const isMadeUp = shown.reason === MADE_UP;
    // A made-up exit need not name its run, and is then about the last one to have died.
    const container = pod.containers.findLast(({ id, name, diedAt }) =>
      isMadeUp ? name === now.name && diedAt !== undefined : id === shown.id,
    );
    const id = isMadeUp ? container?.id : shown.id;
    const { exits = [], removedAt } = pod.progress.runs.get(id ?? '') ?? {};
    const said = exits.at(-1);
    const text = `reports exit code ${inWords(shown)} for container ${now.name}`;
    const truth = said ? `although the runtime had said ${inWords(said)}` : 'which the kubelet removed without asking';
    if (isMadeUp) {
      const isTold = [...earlier, ...exitsOf(now)].some((each) => each.id === id && each.reason !== MADE_UP);
      const isRepeat = earlier.some(({ reason }) => reason === MADE_UP);
      if ((said ?? removedAt) !== undefined && !isTold && !isRepeat)
        yield { clause: 'made-up-exit', text: `${text}, ${truth}`, container };
    } else if (said && !exits.some((each) => agree(each, shown))) {
      yield { clause: 'wrong-exit', text: `${text}, ${truth}`, container };
    } else if (shown.reason !== 'OOMKilled' && shown.exitCode === SIGKILLED && diedOfOom(pod, id)) {
      yield pod.node?.missesOomKills
        ? { clause: 'oom-unreported', text: 'OOMKilled, as the runtime could not watch cgroups', isUnchecked: true }
        : { clause: 'oom-unreported', text: `${text}, which the OOM killer ended`, container };
    } else if (shown.reason === 'OOMKilled' && shown.exitCode === 0) {
      yield { clause: 'false-oom', text: `${text}, which cannot both have succeeded and have been killed`, container };
    } else if (shown.reason === 'OOMKilled' && shown.exitCode !== SIGKILLED && container?.firstStop) {
      yield { clause: 'false-oom', text: `${text}, which exited by itself when it was asked to stop`, container };
    } else if (lacksMessage(shown) && exits.some(({ wroteMessage }) => wroteMessage)) {
      yield { clause: 'message-lost', text: `${text}, without the termination message that it wrote`, container };
    }
  }
}

/** An end with no reason is not the runtime's, but the blank that an old kubelet gives a deleted pod's containers. */
const lacksMessage = ({ reason, hasMessage }: Exit): boolean => reason !== undefined && !hasMessage;

const agree = (said: Exit, shown: Exit): boolean =>
  said.exitCode === shown.exitCode && (said.reason === 'OOMKilled') === (shown.reason === 'OOMKilled');

function* againstLastWord(
  world: World,
  pod: PodState,
  before: ContainerRecord,
  now: ContainerRecord,
): Iterable<Untruth> {
  const { name, role, id, state, restartCount = 0 } = now;
  // A new sandbox runs the init containers afresh.
  if (role === 'init' && hasLostSandbox(pod)) return;
  const isEnding = pod.deletions.length > 0 || pod.record!.reason !== undefined;
  if (isEnding && !promises(world.kubeletOf(pod.node), 'podWorkersOwnTermination')) return;

  const isForgotten = state === 'running' ? id === before.id : state !== 'terminated' && now.lastState === undefined;
  if (before.state === 'terminated' && isForgotten) {
    const text = `showed container ${name} as terminated with ${inWords(before)}, and then as ${state ?? 'nothing'}`;
    yield { clause: 'exit-forgotten', text, needs: role === 'init' ? ['pod', 'container'] : [] };
  }

  // The API allows that a node's restart loses the count, and the kubelet guesses at that of a container that it has lost.
  const isGuessed = [...exitsOf(before), ...exitsOf(now)].some(({ reason }) => reason === MADE_UP);
  if (before.restartCount === undefined || state === undefined || isGuessed) return;
  if (pod.containers.some(({ lost }) => lost) || (pod.node?.bootedAt ?? -Infinity) > pod.firstSeenAt) return;
  const [least, most] =
    id === undefined || before.id === undefined ? [0, Infinity] : id === before.id ? [0, 0] : [1, Infinity];
  const rise = restartCount - before.restartCount;
  if (rise < least || rise > most) {
    const run = least > 0 ? ' for a new run' : most === 0 ? ' for the same run' : '';
    const text = `showed a restart count of ${before.restartCount} for container ${name}, and then ${restartCount}${run}`;
    // The run whose count was not carried on.
    const container = rise < least ? pod.containers.find((each) => each.id === before.id) : undefined;
    yield { clause: 'restart-count', text, needs: ['pod'], container };
  }
}
