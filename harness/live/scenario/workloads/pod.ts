import { promises } from '../../../judging/kubernetes/promises.ts';
import { POD_COLLECTION, SECOND, STATUS_PERIOD } from '../../../judging/kubernetes/timers.ts';
import { LONG_PATIENCE, PATIENCE, type RunningScript } from '../script/running-script.ts';
import { describeRequest } from '../../../judging/world/apply-pods.ts';
import { holdingsOf, isTerminal, liveContainers, volumesOf } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import { API_LAG } from '../../../judging/world/tolerances.ts';
import { CONFLICT, NOT_FOUND, TOO_MANY_REQUESTS } from '../script/send.ts';
import { warnOfUnknownFields } from '../script/unknown-fields.ts';

const BAD_REQUEST = 400;
/** The answer to an eviction from a Terminating namespace, whose pods are going anyway. */
const FORBIDDEN = 403;

/** One pod. What it does goes to the API; what it waits for comes from the history, and is recorded as a witness. */
export class Pod {
  readonly name: string;
  readonly namespace: string;
  /** What the history shows of it. */
  readonly state: PodState;
  readonly #script: RunningScript;
  #deleted = false;

  constructor(script: RunningScript, state: PodState) {
    this.#script = script;
    this.state = state;
    this.name = state.record!.name;
    this.namespace = state.record!.namespace;
  }

  /** Without `grace`, in seconds, the pod's own applies. */
  async delete(options: { grace?: number } = {}): Promise<void> {
    warnOfUnknownFields('pod.delete', options, { grace: true });
    const { grace } = options;
    const { name, namespace } = this;
    // From 1.22 to 1.24 the audit log loses a body that does not name its version (kubernetes#110110).
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      gracePeriodSeconds: grace,
      preconditions: { uid: this.state.record!.uid },
    };
    const request = () => this.#script.observed.api.core.deleteNamespacedPod({ name, namespace, body });
    this.#deleted = true;
    await this.#script.send(`delete pod ${name}`, request, [NOT_FOUND, CONFLICT]);
  }

  forceDelete(): Promise<void> {
    return this.delete({ grace: 0 });
  }

  /** Gives `false` if a disruption budget refused. */
  async evict(): Promise<boolean> {
    const { name, namespace } = this;
    const request = (apiVersion: string) => () =>
      this.#script.observed.api.core.createNamespacedPodEviction({
        name,
        namespace,
        body: { apiVersion, kind: 'Eviction', metadata: { name, namespace } },
      });
    const expected = [TOO_MANY_REQUESTS, NOT_FOUND, FORBIDDEN];
    let answer = await this.#script.send(`evict pod ${name}`, request('policy/v1'), [...expected, BAD_REQUEST]);
    if (answer === BAD_REQUEST)
      answer = await this.#script.send(`evict pod ${name}`, request('policy/v1beta1'), expected);
    this.#deleted ||= answer !== TOO_MANY_REQUESTS;
    return answer !== TOO_MANY_REQUESTS;
  }

  async removeFinalizers(): Promise<void> {
    const { name, namespace } = this;
    const body = { metadata: { finalizers: null } };
    const { core, mergePatch } = this.#script.observed.api;
    const request = () => core.patchNamespacedPod({ name, namespace, body }, mergePatch);
    await this.#script.send(`remove the finalizers of pod ${name}`, request, [NOT_FOUND]);
  }

  running(): Promise<void> {
    return this.#witness('runs', () => isRunning(this.state));
  }

  containerRunning(name: string): Promise<void> {
    return this.#witness(`runs container ${name}`, () => liveContainers(this.state).some((each) => each.name === name));
  }

  finished(): Promise<void> {
    return this.#witness('has finished', () => isTerminal(this.state.record?.phase));
  }

  /**
   * The API shows that this deleted pod has finished, so a new kubelet will not set its volumes up again. It does not
   * wait on a release that gives such a pod no terminal phase.
   */
  async reportedFinished(): Promise<void> {
    const kubelet = this.#script.world.kubeletOf(this.state.node);
    if (promises(kubelet, 'deletedPodsFinish')) await this.finished();
  }

  succeeded(): Promise<void> {
    return this.#witness('has succeeded', () => this.state.record?.phase === 'Succeeded');
  }

  /** The kubelet has reported on it, and found that a container cannot start. */
  stuckStarting(): Promise<void> {
    const stuck = () =>
      this.state.record!.containers.some(({ state, reason }) => state === 'waiting' && /Err/.test(reason ?? ''));
    return this.#witness('cannot start', stuck);
  }

  /** It runs in a newer sandbox than the one that died. */
  restarted(): Promise<void> {
    const { containers } = this.state;
    // A sandbox of CRI-O has no process, but does not outlast a reboot.
    const rebootedAt = ({ node, firstSeenAt } = this.state) =>
      node && node.bootedAt > firstSeenAt ? node.bootedAt : undefined;
    const sandboxDiedAt = () =>
      containers.findLast(({ name, diedAt }) => name === undefined && diedAt !== undefined)?.diedAt ?? rebootedAt();
    const again = () => liveContainers(this.state).some(({ startedAt }) => startedAt > (sandboxDiedAt() ?? Infinity));
    return this.#witness('runs in a new sandbox', () => again() && isRunning(this.state));
  }

  /** A container of it has died, and another of that name runs. */
  containerRestarted(name = 'main'): Promise<void> {
    const diedAt = () => this.state.containers.find((each) => each.name === name && each.diedAt !== undefined)?.diedAt;
    const again = () =>
      liveContainers(this.state).some((each) => each.name === name && each.startedAt >= (diedAt() ?? Infinity));
    return this.#witness(`runs container ${name} again`, again);
  }

  /** It has had a Warning Event with this reason, such as `Evicted`, `Preempting` or `Unhealthy`. */
  warned(reason: string): Promise<void> {
    return this.#witness(`has the warning ${reason}`, () => this.state.warnings.has(reason));
  }

  /** The attach-detach controller has turned it down, because its volume is on another node. */
  refusedItsVolume(): Promise<void> {
    return this.#witness('is refused its volume', () => this.state.warnings.has('FailedAttachVolume'));
  }

  /** The scheduler has turned it down. */
  refusedANode(): Promise<void> {
    return this.#witness('is refused a node', () => this.state.warnings.has('FailedScheduling'));
  }

  /** Its kubelet has turned a mount down, or has gone ahead and started it. */
  refusedAMount(): Promise<void> {
    const answered = () => this.state.warnings.has('FailedMount') || this.state.containers.length > 0;
    return this.#witness('is refused a mount, or starts', answered);
  }

  /** Nodes have had a status period, and the controller its say, in which to give it its volume too soon. */
  keptWaiting(): Promise<void> {
    const until = this.#script.world.now + STATUS_PERIOD + API_LAG;
    const waits = () =>
      this.state.node !== undefined && this.state.deletions.length === 0 && this.state.goneAt === undefined;
    const hasWaited = () => this.#script.world.now > until && waits();
    return this.#witness('has waited for a status period, or runs', () => hasWaited() || isRunning(this.state));
  }

  /** It has been left alone for a status period, in which its kubelet can say what it should not. */
  keptAsItIs(): Promise<void> {
    const until = this.#script.world.now + STATUS_PERIOD + API_LAG;
    return this.#witness('has been left for a status period', () => this.#script.world.now > until);
  }

  /** Returns when it runs or has finished, or the judge has found that it does neither. */
  runsOrEnds(): Promise<void> {
    const settled = () =>
      isRunning(this.state) ||
      isTerminal(this.state.record?.phase) ||
      this.#script.observed.recorder.breached(this.state);
    return this.#witness('runs, has finished, or overran its deadline', settled, LONG_PATIENCE);
  }

  /** The pod collector has had a period in which to remove it too soon. */
  keptTerminating(): Promise<void> {
    const passed = () => this.#script.world.now > (this.state.deletions[0]?.t ?? Infinity) + POD_COLLECTION + API_LAG;
    return this.#witness('has been Terminating for a collection period', passed);
  }

  /** The grace of its deletion ran out that many seconds ago. */
  pastItsGrace(options: { secondsAgo?: number } = {}): Promise<void> {
    warnOfUnknownFields('pod.pastItsGrace', options, { secondsAgo: true });
    const { secondsAgo = 0 } = options;
    const endsAt = () => Math.min(...this.state.deletions.map(({ t, graceMs }) => t + graceMs));
    return this.#witness('is past its grace', () => this.#script.world.now >= endsAt() + secondsAgo * SECOND);
  }

  /** Proves that what was just done came in time. It does not wait. */
  stillRunning(): Promise<void> {
    return this.#witness('still runs', () => liveContainers(this.state).length > 0, 0);
  }

  /** It has not started, or if it has, the judge has found against its volume. It does not wait. */
  stillWaiting(): Promise<void> {
    const { recorder } = this.#script.observed;
    const tooSoon = () => volumesOf(recorder.world, this.state).some((volume) => recorder.breached(volume));
    return this.#witness('still waits for its volume', () => this.state.containers.length === 0 || tooSoon(), API_LAG);
  }

  terminating(): Promise<void> {
    return this.#witness('is Terminating', () => this.state.deletions.length > 0);
  }

  /** The kubelet has told the runtime to stop it, that many seconds ago. */
  signalled(options: { secondsAgo?: number } = {}): Promise<void> {
    warnOfUnknownFields('pod.signalled', options, { secondsAgo: true });
    const { secondsAgo = 0 } = options;
    const since = () => Math.min(...this.state.containers.map(({ firstStop }) => firstStop?.t ?? Infinity));
    const what = secondsAgo > 0 ? `is ${secondsAgo} s into its stop` : 'is signalled';
    return this.#witness(what, () => this.#script.world.now >= since() + secondsAgo * SECOND);
  }

  exited(): Promise<void> {
    // A pod that its node never showed has no process either.
    const hasExited = () => this.state.containers.length > 0 && liveContainers(this.state).length === 0;
    return this.#witness('has no process left', hasExited, LONG_PATIENCE);
  }

  /** The kubelet is done with it, and only a finalizer keeps its object. */
  heldOnlyByFinalizer(): Promise<void> {
    return this.#witness('is held only by its finalizer', () => this.state.record?.deletionGrace === 0);
  }

  gone(): Promise<void> {
    return this.#witness('is gone', () => this.state.goneAt !== undefined, LONG_PATIENCE);
  }

  addressesFreed(): Promise<void> {
    return this.#rid('address');
  }

  folderRemoved(): Promise<void> {
    return this.#rid('folder');
  }

  /** Returns when the outcome has arrived or its deadline has passed, so that one script ends on any release. */
  async settled(): Promise<void> {
    if (this.#deleted || this.state.deletions.length > 0) {
      return this.#witness(
        'has gone, or overran its deadline',
        () => hasSettled(this.#script, this.state),
        LONG_PATIENCE,
      );
    }
    const { recorder } = this.#script.observed;
    const misled = () =>
      volumesOf(recorder.world, this.state).some((volume) =>
        recorder.breached(volume, 'stage-before-publish', 'NodePublishVolume'),
      );
    const settled = () => isRunning(this.state) || this.#breached('volume-moves') || misled();
    return this.#witness('runs, or overran its deadline', settled, LONG_PATIENCE);
  }

  /** Records who deleted it, and how. */
  async accountedFor(): Promise<void> {
    const cause = () => this.state.causes[0];
    const request = await this.#script.observed.waits.until(cause, PATIENCE, this.#script.signal);
    await this.#script.witness(
      request ? describeRequest(request, this.name) : `who deleted pod ${this.name}`,
      cause,
      0,
    );
  }

  #rid(of: 'address' | 'folder'): Promise<void> {
    const isRid = () => !holdingsOf(this.state).some(({ what }) => what === of);
    return this.#witness(
      `has no ${of} left, or overran its deadline`,
      () => isRid() || this.#breached('nothing-outlives-pod'),
      LONG_PATIENCE,
    );
  }

  #breached(invariant: 'volume-moves' | 'nothing-outlives-pod'): boolean {
    return this.#script.observed.recorder.breached(this.state, invariant);
  }

  async #witness(what: string, condition: () => boolean, withinMs?: number): Promise<void> {
    await this.#script.witness(`pod ${this.name} ${what}`, condition, withinMs);
  }
}

/** The API and the kernel agree that it runs. */
export const isRunning = (pod: PodState): boolean =>
  pod.record?.phase === 'Running' &&
  pod.record.containers.every(({ role, id }) => role !== 'main' || liveContainers(pod).some((live) => live.id === id));

/** A deleted pod has left both the API and the kernel, or the judge has found it overdue where it now is. */
export function hasSettled({ observed: { recorder } }: RunningScript, pod: PodState): boolean {
  const alive = liveContainers(pod).length > 0;
  if (pod.goneAt === undefined) return recorder.breached(pod, 'pod-leaves-terminating', alive ? 'stopping' : 'stopped');
  return !alive || recorder.breached(pod, 'grace-period-honoured', 'overran');
}
