import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { ClusterNode } from '../../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import type { EventOf } from '../../../history/events.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { World } from '../../../judging/world/world.ts';
import { send } from './send.ts';
import type { ObservedCluster } from './observed-cluster.ts';
import type { Condition } from '../../observe/waits.ts';

/**
 * How long a script waits before it gives up as inconclusive. These decide no verdict on Kubernetes: the long one only
 * has to outlast any deadline of the judge's, with its back-offs.
 */
export const PATIENCE = 180 * SECOND;
export const LONG_PATIENCE = 600 * SECOND;

export interface ScriptOptions {
  run: string;
  workers: ClusterNode[];
  /** The nodes on which it may inject faults. */
  disturbs: ClusterNode[];
  signal: AbortSignal;
  /** A run that takes every finding anyway, and may last for days, records no leases and no witnesses. */
  catchAll?: boolean;
  onStep?: (what: string) => void;
}

/** What one script may touch, what it waits for, and what has to be undone after it. */
export class RunningScript {
  readonly observed: ObservedCluster;
  readonly run: string;
  readonly workers: ClusterNode[];
  disturbs: ClusterNode[];
  /** Undo its faults. */
  readonly heals = new Set<() => Promise<void>>();
  /** A straggler of a failed script must not inject a fault that nobody will heal. */
  scriptEnded = false;
  witnessed = false;
  /** It gave up, so what it had armed need not have caught anything. */
  skipped = false;
  readonly #options: ScriptOptions;
  readonly #unlink: () => void;
  #controller = new AbortController();

  constructor(observed: ObservedCluster, options: ScriptOptions) {
    this.observed = observed;
    this.run = options.run;
    this.workers = options.workers;
    this.disturbs = options.disturbs;
    this.#options = options;
    const sources = [options.signal, observed.broken];
    const abort = () => this.#controller.abort(sources.find(({ aborted }) => aborted)?.reason);
    for (const source of sources) source.addEventListener('abort', abort);
    this.#unlink = () => sources.forEach((source) => source.removeEventListener('abort', abort));
    this.restart();
  }

  get world(): World {
    return this.observed.recorder.world;
  }

  /** @internal `observed`, under the names that version 0.1 let a scenario reach. */
  get stage(): ObservedCluster & { journal: ObservedCluster['recorder'] } {
    return { ...this.observed, journal: this.observed.recorder };
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Ends whatever is still waiting in this script, so that cleaning up can begin. */
  restart(): void {
    this.#controller.abort(new Error('the script has ended'));
    this.#controller = new AbortController();
    setMaxListeners(0, this.#controller.signal);
    const interrupted = [this.#options.signal, this.observed.broken].find(({ aborted }) => aborted);
    if (interrupted) this.#controller.abort(interrupted.reason);
  }

  close(): void {
    this.#controller.abort(new Error('the script has ended'));
    this.#unlink();
  }

  /** A name that no other run on this cluster has had. */
  uniqueName(prefix: string): string {
    return `${prefix}-${randomBytes(this.#options.catchAll ? 5 : 3).toString('hex')}`;
  }

  lease(names: Pick<EventOf<'lease'>, 'nodes' | 'namespaces' | 'volumes'>): void {
    if (!this.#options.catchAll) this.observed.recording.emit({ kind: 'lease', run: this.run, ...names });
  }

  /** Faults on the control plane are refused from here on. Throws if one of its own still stands. */
  async giveUpControlPlane(): Promise<void> {
    const { cluster, recording } = this.observed;
    this.disturbs = this.disturbs.filter((node) => node !== cluster.controlPlane);
    await recording.caughtUp();
    const standing = [...this.world.faults.values()].find(
      ({ run, node }) => run === this.run && node === cluster.controlPlane.name,
    );
    if (standing) throw new Error(`Others cannot be admitted before this fault is healed: ${standing.detail}`);
  }

  /** Waits for a state, and throws if it never comes. */
  async until<Value>(
    what: string,
    condition: Condition<Value>,
    withinMs = PATIENCE,
    signal = this.signal,
  ): Promise<Value> {
    this.#options.onStep?.(what);
    const value = await this.observed.waits.until(condition, withinMs, signal);
    if (value === undefined) throw new NeverSeen(what);
    return value;
  }

  /** Waits for a state that the script is about, and records whether it came. */
  async witness<Value>(what: string, condition: Condition<Value>, withinMs = PATIENCE): Promise<Value> {
    try {
      const value = await this.until(what, condition, withinMs);
      this.noteWitness(what, true);
      return value;
    } catch (error) {
      if (error instanceof NeverSeen) this.noteWitness(what, false);
      throw error;
    }
  }

  noteWitness(what: string, seen: boolean): void {
    this.witnessed = true;
    if (!this.#options.catchAll) this.observed.recording.emit({ kind: 'witness', run: this.run, what, seen });
  }

  send<Answer>(what: string, request: () => Promise<Answer>, expected?: number[]): Promise<Answer | number> {
    return send(what, request, { signal: this.signal, expected, world: this.world });
  }

  /** Runs a program in a node and gives its output. Throws if it fails. */
  async exec(node: { name: string }, argv: string[], input?: string): Promise<string> {
    const { exitCode, stdout, stderr } = await this.observed.recording.agent(node.name).run({ argv, input });
    if (exitCode !== 0)
      throw new EnvironmentError(`On ${node.name}, ${argv.join(' ')} exited with ${exitCode}: ${stderr.trim()}`);
    return stdout;
  }

  /** Heals every fault that stands, last first, and gives what could not be healed. An interruption does not stop it. */
  async healAll(): Promise<string[]> {
    const failures: string[] = [];
    for (const heal of [...this.heals].reverse())
      await heal().catch((error: unknown) => failures.push(messageOf(error)));
    return failures;
  }
}

export class NeverSeen extends Error {
  constructor(what: string) {
    super(`never saw: ${what}`);
  }
}
