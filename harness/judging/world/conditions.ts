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
  | 'controller-away'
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

/** A condition's latest run of causes and failures, with no long break in it. */
interface Episode {
  causes: Set<string>;
  /** When it last began to hold, and when it last ceased to. */
  from: number;
  until: number;
  /** For how long its causes held and its failures went on. */
  lasted: number;
  /** For how long its failures have gone on since the last one that a fault provoked. */
  unprovoked: number;
}

/** When each condition last held for one object. A condition can have several causes at once. */
export class Conditions {
  #episodes: Map<ConditionName, Episode> | undefined;

  set(name: ConditionName, cause: string, holds: boolean, now: number): void {
    if (holds) return void this.#current(name, now).causes.add(cause);
    const episode = this.episode(name);
    if (!episode?.causes.delete(cause) || episode.causes.size > 0) return;
    episode.lasted += now - episode.from;
    episode.until = now;
    episode.unprovoked = 0;
  }

  /** It held for an instant, as when a call fails. */
  touch(name: ConditionName, now: number, isProvoked = true): void {
    const episode = this.#current(name, now);
    const sinceLast = episode.causes.size > 0 ? 0 : now - episode.until;
    episode.lasted += sinceLast;
    episode.unprovoked = isProvoked ? 0 : episode.unprovoked + sinceLast;
    episode.until = now;
  }

  /** Drops a cause as if it had never held. */
  retract(name: ConditionName, cause: string): void {
    const episode = this.episode(name);
    if (episode?.causes.delete(cause) && episode.causes.size === 0 && episode.until === episode.from)
      this.#episodes!.delete(name);
  }

  /** Infinity while it holds, and -Infinity if it never has. */
  until(name: ConditionName): number {
    const episode = this.episode(name);
    if (!episode) return -Infinity;
    return episode.causes.size > 0 ? Infinity : episode.until;
  }

  episode(name: ConditionName): Episode | undefined {
    return this.#episodes?.get(name);
  }

  #current(name: ConditionName, now: number): Episode {
    if (now - this.until(name) > SAME_EPISODE) {
      this.#episodes ??= new Map();
      this.#episodes.set(name, { causes: new Set(), from: now, until: now, lasted: 0, unprovoked: 0 });
    }
    const episode = this.episode(name)!;
    if (episode.causes.size === 0) episode.from = now;
    return episode;
  }
}
