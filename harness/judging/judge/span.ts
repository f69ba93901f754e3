import type { Event, EventOf } from '../../history/events.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Result } from './results.ts';

/** Ticks come every second. A longer silence than this is a harness that was away. */
const LONGEST_TICK = 10 * SECOND;
const MINUTE = 60 * SECOND;
/** A finding trails its cause by a deadline and a back-off, or by the six minutes before a force detach. */
const STRETCH = { before: 8 * MINUTE, after: 1 * MINUTE };
const UNITS = { d: 24 * 60 * MINUTE, h: 60 * MINUTE, m: MINUTE, s: SECOND };

/** How far a run that follows a plan has got, across restarts of the harness and changes of cluster. */
export class Span {
  /** The time for which the harness was there, which is what moves the plan on. */
  observedMs = 0;
  /** How much of that it kept only one namespace alive. */
  aloneMs = 0;
  lifecycles = 0;
  faults = 0;
  #begin: EventOf<'begin'> | undefined;
  #isRunning = false;
  #isAlone = false;
  #tickAt = 0;
  #resumes = 0;
  #clusters = 1;
  #clusterCreatedAt = '';

  take(event: Event): void {
    const { kind } = event;
    if (kind === 'cluster') {
      this.#clusterCreatedAt = event.createdAt;
      if (this.#begin) this.#clusters += 1;
    }
    if (kind === 'begin' && event.plan) this.#begin = event;
    if (kind === 'resume') this.#resumes += 1;
    if (event === this.#begin || kind === 'resume') [this.#isRunning, this.#tickAt] = [true, event.t];
    if (!this.#isRunning) return;

    if (kind === 'tick') {
      const passed = event.t - this.#tickAt <= LONGEST_TICK ? event.t - this.#tickAt : 0;
      this.observedMs += passed;
      if (this.#isAlone) this.aloneMs += passed;
      this.#tickAt = event.t;
    } else if (kind === 'plan' && event.concurrency !== undefined) this.#isAlone = event.concurrency === 1;
    else if (kind === 'pod' && event.gone && !event.unseen) this.lifecycles += 1;
    else if (kind === 'fault' && event.stage === 'landed' && event.name !== 'restore') this.faults += 1;
    else if (kind === 'end' && event.run === this.#begin?.run) this.#isRunning = false;
  }

  /** The command that replays the plan around this moment, less the cluster's flags. */
  stretch({ plan }: EventOf<'begin'>): string[] | undefined {
    if (!plan) return undefined;
    const now = plan.from + this.observedMs;
    const from = Math.max(plan.from, Math.floor((now - STRETCH.before) / MINUTE) * MINUTE);
    const length = Math.ceil((now + STRETCH.after - from) / MINUTE) * MINUTE;
    return [...plan.command, '--from', spelledDuration(from), '--duration', spelledDuration(length)];
  }

  summary(wallClock: (t: number) => string): Result['soak'] {
    return {
      observedSeconds: Math.round(this.observedMs / SECOND),
      clusterAgeSeconds:
        Math.round((Date.parse(wallClock(this.#tickAt)) - Date.parse(this.#clusterCreatedAt)) / SECOND) || 0,
      clusters: this.#clusters,
      resumes: this.#resumes,
      lifecycles: this.lifecycles,
      faults: this.faults,
    };
  }
}

/** As the command line takes it, such as `1h30m`. */
export function spelledDuration(ms: number): string {
  let left = ms;
  const parts = Object.entries(UNITS).map(([unit, size]) => {
    const count = unit === 's' ? left / size : Math.floor(left / size);
    left -= count * size;
    return count > 0 ? `${count}${unit}` : '';
  });
  return parts.join('') || '0s';
}
