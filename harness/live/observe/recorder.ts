// Where the two halves meet: each event goes to the history on disk, then to the judge, then to whoever waits on it.
import { join } from 'node:path';
import { messageOf } from '../../errors.ts';
import type { Event, Untimed } from '../../history/events.ts';
import { createHistory, type HistoryWriter } from '../../history/writer.ts';
import { Judge, type Breach } from '../../judging/judge/judge.ts';
import type { Listed } from '../../judging/judge/waiver.ts';
import { RESULTS_FORMAT, type InvariantId, type Results } from '../../judging/judge/results.ts';
import type { Clock } from './clock.ts';
import { loadMeter } from './load.ts';
import { toolVersion } from '../../package.ts';
import { inKubernetesTerms } from '../../judging/world/drivers.ts';
import type { World } from '../../judging/world/world.ts';

export const historyFolder = (out: string): string => join(out, 'history');

export class Recorder {
  readonly clock: Clock;
  readonly judge: Judge;
  readonly history: HistoryWriter;
  readonly #listeners = new Set<(event: Event) => void>();
  readonly #breachListeners = new Set<(breach: Breach) => void>();
  readonly #breaches = new WeakMap<object, Set<string>>();

  constructor(out: string, clock: Clock, knownIssues: readonly Listed[]) {
    const { startedAt, bootId, origin } = clock;
    this.clock = clock;
    this.history = createHistory(historyFolder(out), { tool: toolVersion, startedAt, bootId, origin });
    this.judge = new Judge({ startedAt, knownIssues, onBreach: (breach) => this.#noteBreach(breach) });
  }

  get world(): World {
    return this.judge.world;
  }

  readonly take = (reported: Event): void => {
    const event = inKubernetesTerms(this.world, reported);
    this.history.append(event);
    this.judge.take(event);
    for (const listener of this.#listeners) listener(event);
  };

  /** So that a new history opens even if this process is killed before there is a cluster to record. */
  async begin(): Promise<void> {
    this.write({ kind: 'tick', load: loadMeter().take() });
    await this.history.flush();
  }

  /** For when no cluster is being recorded, so that there is nothing to merge with. */
  write(event: Untimed): void {
    this.take({ t: Math.max(this.clock.now(), this.world.now), ...event });
  }

  /** The listener runs after the judge has taken the event in. Returns what removes it. */
  listen(listener: (event: Event) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  onBreach(listener: (breach: Breach) => void): () => void {
    this.#breachListeners.add(listener);
    return () => this.#breachListeners.delete(listener);
  }

  /** Has the judge found a violation that concerns this pod, volume or namespace? */
  breached(object: object | undefined, invariant?: InvariantId, clause?: string): boolean {
    const found = object && this.#breaches.get(object);
    return found !== undefined && (invariant === undefined || found.has(clause ? `${invariant}/${clause}` : invariant));
  }

  /** A history that cannot be finished leaves the results in doubt, but does not throw: the reports may still fit on the disk. */
  async close(interrupted?: string): Promise<void> {
    this.write({ kind: 'close', interrupted });
    await this.history
      .close()
      .catch((error: unknown) => this.judge.take({ t: this.world.now, kind: 'close', interrupted: messageOf(error) }));
  }

  results(): Results {
    const unusedWaivers = this.judge.waivers.unused();
    return {
      format: RESULTS_FORMAT,
      tool: toolVersion,
      results: this.judge.results(),
      ...(unusedWaivers && { unusedWaivers }),
    };
  }

  #noteBreach(breach: Breach): void {
    const { subject, violation, clause } = breach;
    for (const object of [subject.namespace, ...(subject.pods ?? []), ...(subject.volumes ?? [])]) {
      // A failed expectation is no reason to stop waiting for Kubernetes.
      if (!object || violation.invariant === 'expectation') continue;
      const found = this.#breaches.get(object) ?? new Set();
      this.#breaches.set(object, found.add(violation.invariant).add(`${violation.invariant}/${clause}`));
    }
    for (const listener of this.#breachListeners) listener(breach);
  }
}
