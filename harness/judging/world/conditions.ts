import { VOLUME_BACKOFF, STATUS_PERIOD } from '../kubernetes/timers.ts';

export type ConditionName =
  | 'api-down'
  | 'api-paused'
  | 'controllers-down'
  | 'node-off'
  | 'node-unready'
  | 'partition'
  | 'kubelet-down'
  | 'runtime-down'
  | 'driver-down'
  | 'observer-blind'
  | 'call-held'
  | 'stop-failing'
  | 'status-failing'
  | 'collection-failing'
  | 'unpublish-failing'
  | 'unstage-failing'
  | 'set-up-failing';

/** Kubernetes' back-offs go on growing across a break shorter than the longest of them. */
const SAME_EPISODE = VOLUME_BACKOFF + STATUS_PERIOD;

interface Episode {
  causes: Set<string>;
  from: number;
  /** When it last began to hold, which may be after a break within the episode. */
  lastBegan: number;
  until: number;
  /** When it last held because of a fault in the history. */
  provokedAt: number;
}

/** When each condition last held for one object. A condition can have several causes at once. */
export class Conditions {
  #episodes: Map<ConditionName, Episode> | undefined;

  set(name: ConditionName, cause: string, holds: boolean, now: number): void {
    const episode = this.#episodes?.get(name);
    if (holds) this.#current(name, now).causes.add(cause);
    else if (episode?.causes.delete(cause)) episode.until = now;
  }

  /** It held for an instant, as when a call fails. */
  touch(name: ConditionName, now: number, isProvoked = false): void {
    const episode = this.#current(name, now);
    episode.until = now;
    if (isProvoked) episode.provokedAt = now;
  }

  /** Drops a cause as if it had never held. */
  retract(name: ConditionName, cause: string): void {
    this.#episodes?.get(name)?.causes.delete(cause);
  }

  /** Infinity while it holds, and -Infinity if it never has. */
  until(name: ConditionName): number {
    const episode = this.#episodes?.get(name);
    if (!episode) return -Infinity;
    return episode.causes.size > 0 ? Infinity : episode.until;
  }

  /** When its latest episode began. */
  from(name: ConditionName): number {
    return this.#episodes?.get(name)?.from ?? -Infinity;
  }

  lastBegan(name: ConditionName): number {
    return this.#episodes?.get(name)?.lastBegan ?? -Infinity;
  }

  /** For how long its latest episode went on with no fault to provoke it. */
  unprovokedFor(name: ConditionName): number {
    const episode = this.#episodes?.get(name);
    return episode ? episode.until - Math.max(episode.from, episode.provokedAt) : 0;
  }

  #current(name: ConditionName, now: number): Episode {
    this.#episodes ??= new Map();
    let episode = this.#episodes.get(name);
    if (!episode)
      this.#episodes.set(
        name,
        (episode = { causes: new Set(), from: now, lastBegan: now, until: -Infinity, provokedAt: -Infinity }),
      );
    if (episode.causes.size === 0 && now > episode.until) episode.lastBegan = now;
    if (now - this.until(name) > SAME_EPISODE) episode.from = now;
    return episode;
  }
}
