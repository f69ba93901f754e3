import type { ClusterNode } from '../cluster/types.ts';
import type { Clock } from './clock.ts';
import type { Lane } from './merge.ts';

const ASK_ENGINE_AFTER_MS = 1000;
/** Asking costs a process, so it is done less often once the merge is no longer waiting for the answer. */
const ASK_AGAIN_MS = { waiting: 1000, settled: 5000 };
const BLIND_AFTER_MS = 10_000;
const SILENT = 'the agent is silent';

export interface NodeOptions {
  node: Pick<ClusterNode, 'name' | 'exchange' | 'isRunning'>;
  clock: Clock;
  lane: Lane;
  /** How long to wait for what the agent has written, if that can be longer in coming than it is in writing. */
  patienceMs?: () => number;
}

/** Tells a slow agent from a blind one and from a node that is off, and records the `power` and `gap` events. */
export class NodePresence {
  readonly #options: NodeOptions;
  #state: 'heard' | 'silent' | 'off' | 'booting' = 'heard';
  #heardAt: number;
  #hasBeenHeard = false;
  #gap: { since: number; reason: string } | undefined;
  #nextAskAt = 0;
  #answer: { running: boolean; heardAt: number } | undefined;

  constructor(options: NodeOptions, since: number) {
    this.#options = options;
    this.#heardAt = since;
  }

  /** The time up to which the node has reported. Nothing waits for a node that is not expected to report. */
  get watermark(): number {
    return this.#state === 'heard' ? this.#heardAt : Infinity;
  }

  get heardAt(): number {
    return this.#heardAt;
  }

  get hasGap(): boolean {
    return this.#gap !== undefined;
  }

  get needsCensus(): boolean {
    return this.#gap !== undefined && this.#state === 'heard';
  }

  heard(t: number): void {
    if (this.#state === 'off') this.#power(t, true);
    // A silence that the harness was not there to see still shows in the spool.
    const wasSilent = this.#state === 'heard' && this.#hasBeenHeard && t - this.#heardAt >= BLIND_AFTER_MS;
    if (wasSilent) this.openGap(SILENT);
    this.#hasBeenHeard = true;
    this.#state = 'heard';
    this.#heardAt = Math.max(this.#heardAt, t);
  }

  booted(t: number): void {
    // It was off for too short a time for the engine to be asked, or while the harness was away.
    if (this.#state === 'heard' || this.#state === 'silent') this.off(Math.min(t, this.#heardAt + ASK_ENGINE_AFTER_MS));
    this.heard(t);
  }

  off(t: number): void {
    this.#power(t, false);
    this.#state = 'off';
    // All is known of a node that is off.
    this.closeGap(t);
  }

  openGap(reason: string): void {
    if (this.#gap) return;
    this.#gap = { since: this.#heardAt, reason };
    this.#options.lane.push(this.#heardAt, { kind: 'gap', source: this.#options.node.name, open: true, ...this.#gap });
  }

  closeGap(t: number): void {
    if (this.#gap)
      this.#options.lane.push(t, { kind: 'gap', source: this.#options.node.name, open: false, ...this.#gap });
    this.#gap = undefined;
  }

  /** To be called whenever the spool has been read to its end. */
  checkSilence(): void {
    const now = this.#options.clock.now();
    // An answer is out of date if the agent has been heard since the question.
    const running = this.#answer?.heardAt === this.#heardAt ? this.#answer.running : undefined;
    this.#answer = undefined;
    if (running === false && this.#state !== 'off') this.off(now);
    if (running === true && this.#state === 'off') {
      this.#power(now, true);
      this.#state = 'booting';
      this.#heardAt = now;
    }

    const silence = now - this.#heardAt;
    const patienceMs = this.#options.patienceMs?.() ?? BLIND_AFTER_MS;
    if (silence >= patienceMs && (this.#state === 'heard' || this.#state === 'booting')) {
      this.openGap(SILENT);
      this.#state = 'silent';
    }
    if (silence < ASK_ENGINE_AFTER_MS && this.#nextAskAt !== Infinity) this.#nextAskAt = 0;
    if (silence >= ASK_ENGINE_AFTER_MS && now >= this.#nextAskAt) void this.#askEngine();
  }

  async #askEngine() {
    const heardAt = this.#heardAt;
    this.#nextAskAt = Infinity;
    // An engine that fails says nothing of the node, whose silence then becomes a gap.
    const running = await this.#options.node.isRunning().catch(() => undefined);
    if (running !== undefined) this.#answer = { running, heardAt };
    const isWaiting = this.#state === 'heard' && running !== false;
    this.#nextAskAt = this.#options.clock.now() + ASK_AGAIN_MS[isWaiting ? 'waiting' : 'settled'];
  }

  #power(t: number, on: boolean) {
    this.#options.lane.push(t, { kind: 'power', node: this.#options.node.name, on });
  }
}
