// One node whose agent is a pod. The way to it breaks whenever its kubelet restarts, and its spool loses nothing by
// that, so the merge waits for it. Its pod can be replaced, and the node can reboot or leave.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import type { AgentLink } from '../cluster/types.ts';
import { agentClient } from './agent-client.ts';
import type { Clock } from './clock.ts';
import type { Lane } from './merge.ts';
import { NodeFeed } from './node-feed.ts';
import { RemoteSpool, type Fetched } from './remote-spool.ts';

export const REMOTE_TIMING = {
  pollMs: 500,
  longestRetryMs: 5000,
  /** Time for a machine to reboot, or for a node that was shut down to be deleted. After it the silence is a gap. */
  patienceMs: 180_000,
  /** The same, once somebody is waiting for the watch to end. */
  lastPatienceMs: 5000,
  /** A node that the API server could not reach for this long may not have reached it either. */
  cutOffMs: 10_000,
};
/** The first reading of the clock waits for a connection, and so says little. */
const FIRST_READINGS = 3;
/** A `clock` event gives the uncertainty in these steps, and is not repeated for a smaller change. */
const STEP_MS = 100;

export interface RemoteOptions {
  clock: Clock;
  emit: (event: Untimed) => void;
  isEnding: () => boolean;
  timing?: typeof REMOTE_TIMING;
}

export class RemoteNode {
  /** It has sent a census, and has not left. */
  isObserved = false;
  /** Why the last attempt to read it failed. */
  trouble: string | undefined;
  readonly #name: string;
  readonly #lane: Lane;
  readonly #options: Required<RemoteOptions>;
  #following: AbortController | undefined;
  #feed: NodeFeed | undefined;
  #boot: string | undefined;
  #told: Fetched | undefined;
  #gap: Extract<Untimed, { kind: 'gap' }> | undefined;
  #isOff = false;

  constructor(name: string, lane: Lane, options: RemoteOptions) {
    this.#name = name;
    this.#lane = lane;
    this.#options = { timing: REMOTE_TIMING, ...options };
  }

  get watermark(): number {
    return this.#feed?.watermark ?? Infinity;
  }

  poll(): void {
    this.#feed?.poll();
  }

  /** Reads this agent, in place of any earlier one. */
  follow(link: AgentLink): void {
    this.stop();
    const { signal } = (this.#following = new AbortController());
    signal.addEventListener('abort', () => link.close());
    void this.#keepReading(link, signal);
  }

  /** It should have been heard from by now. */
  missed(reason: string): void {
    if (!this.#feed) this.#openGap(this.#options.clock.now(), reason);
  }

  left(): void {
    this.stop();
    const t = this.#retireFeed();
    if (this.isObserved) this.#unobserved(t, 'it left the cluster');
    this.#closeGap(t);
    this.#boot = undefined;
  }

  stop(): void {
    this.#following?.abort();
  }

  async #keepReading(link: AgentLink, signal: AbortSignal): Promise<void> {
    const { clock, emit, timing } = this.#options;
    const agent = agentClient({ name: this.#name, link });
    let spool: RemoteSpool | undefined;
    let answeredAt = clock.now();
    for (let pause = 0; !signal.aborted; await sleep(pause, undefined, { ref: false })) {
      try {
        if (!spool) {
          spool = await this.#begin(agent, signal);
          answeredAt = clock.now();
        }
        const heardAt = this.#feed!.heardAt;
        const fetched = await spool.fetch();
        signal.throwIfAborted();
        if (fetched === 'rebooted') spool = undefined;
        else this.#noteClock(heardAt, fetched);
        if (fetched !== 'rebooted' && !fetched.daemonChanged && clock.now() - answeredAt > timing.cutOffMs) {
          this.#lane.push(heardAt, { kind: 'reachability', node: this.#name, reachable: false });
          emit({ kind: 'reachability', node: this.#name, reachable: true });
        }
        [answeredAt, this.trouble] = [clock.now(), undefined];
        pause = fetched === 'rebooted' || fetched.hasMore ? 0 : timing.pollMs;
      } catch (error) {
        this.trouble = messageOf(error);
        pause = Math.min(Math.max(timing.pollMs, (clock.now() - answeredAt) / 4), timing.longestRetryMs);
      }
    }
  }

  /** Starts from a census, once the clock is known. */
  async #begin(agent: ReturnType<typeof agentClient>, signal: AbortSignal): Promise<RemoteSpool> {
    const { clock, timing, isEnding } = this.#options;
    const spool = new RemoteSpool(agent, clock);
    let boot = '';
    for (let readings = 0, hasMore = true; hasMore || readings < FIRST_READINGS; readings++) {
      const fetched = await spool.fetch();
      if (fetched === 'rebooted') throw new Error('the node has rebooted again');
      ({ boot, hasMore } = fetched);
    }
    const node = { name: this.#name, exchange: '', isRunning: () => Promise.resolve(true) };
    const lane = { waiting: () => this.#lane.waiting(), push: this.#push };
    const patienceMs = () => (isEnding() ? timing.lastPatienceMs : timing.patienceMs);
    const feed = new NodeFeed({ node, agent, clock, lane, spool, patienceMs }, clock.now());
    await feed.startAfresh();
    signal.throwIfAborted();

    const t = this.#retireFeed();
    if (this.isObserved && this.#boot === boot) this.#openGap(t, "the agent's pod was replaced");
    else if (this.isObserved) {
      this.#unobserved(t, 'it rebooted');
      this.#lane.push(t, { kind: 'power', node: this.#name, on: false });
      this.#isOff = true;
    }
    [this.#feed, this.#boot, this.#told] = [feed, boot, undefined];
    return spool;
  }

  /** A gap that one feed opened may be for the next to close. */
  readonly #push: Lane['push'] = (t, item) => {
    if (typeof item === 'function') return this.#lane.push(t, item);
    if (item.kind === 'gap') this.#gap = item.open ? item : undefined;
    if (this.#isOff) this.#lane.push(t, { kind: 'power', node: this.#name, on: true });
    this.#isOff = false;
    this.#lane.push(t, item);
    if (item.kind !== 'census') return;
    if (!this.#feed?.hasGap) this.#closeGap(t);
    if (!this.isObserved) this.#lane.push(t, { kind: 'coverage', node: this.#name, observed: true });
    this.isObserved = true;
  };

  /** Gives the time up to which the node has been seen. */
  #retireFeed(): number {
    this.poll();
    const t = this.#feed?.heardAt ?? this.#options.clock.now();
    this.#feed = undefined;
    return t;
  }

  #unobserved(t: number, reason: string): void {
    this.#lane.push(t, { kind: 'coverage', node: this.#name, observed: false, reason });
    this.isObserved = false;
  }

  #openGap(since: number, reason: string): void {
    if (!this.#gap)
      this.#lane.push(since, (this.#gap = { kind: 'gap', source: this.#name, open: true, since, reason }));
  }

  #closeGap(t: number): void {
    if (this.#gap) this.#lane.push(t, { ...this.#gap, open: false });
    this.#gap = undefined;
  }

  #noteClock(t: number, fetched: Fetched): void {
    const { offsetMs } = fetched;
    const uncertaintyMs = Math.ceil(fetched.uncertaintyMs / STEP_MS) * STEP_MS;
    if (this.#told?.uncertaintyMs === uncertaintyMs && Math.abs(this.#told.offsetMs - offsetMs) < STEP_MS) return;
    this.#told = { ...fetched, uncertaintyMs };
    this.#lane.push(t, { kind: 'clock', node: this.#name, offsetMs, uncertaintyMs });
  }
}
