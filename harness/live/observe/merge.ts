import type { Event, Untimed } from '../../history/events.ts';

/** A function is called when its turn comes, and so learns that all before it was delivered. */
type Item = Untimed | (() => void);

export interface Lane {
  push(t: number, item: Item): void;
  /** How many items wait for their turn. */
  waiting(): number;
}

/** Merges lanes into one stream by time. A lane keeps its own order, and a late event takes the stream's time. */
export class Merge {
  readonly #queues: { t: number; item: Item }[][] = [];
  readonly #sink: (event: Event) => void;
  #t: number;

  constructor(sink: (event: Event) => void, from = 0) {
    this.#sink = sink;
    this.#t = from;
  }

  /** At equal times, the lane that was made first goes first. */
  lane(): Lane {
    const queue: { t: number; item: Item }[] = [];
    this.#queues.push(queue);
    return { push: (t, item) => void queue.push({ t, item }), waiting: () => queue.length };
  }

  /** Delivers everything up to and including the watermark. */
  release(watermark: number): void {
    for (;;) {
      let earliest: { t: number; item: Item }[] = [];
      for (const queue of this.#queues) if (queue[0] && queue[0].t < (earliest[0]?.t ?? Infinity)) earliest = queue;
      const next = earliest[0];
      if (!next || next.t > watermark) return;
      earliest.shift();
      if (typeof next.item === 'function') next.item();
      else this.#deliver(next.t, next.item);
    }
  }

  #deliver(t: number, event: Untimed) {
    this.#t = Math.max(this.#t, t);
    // An audit event dates its request from its own time.
    const kept =
      event.kind === 'audit' || event.kind === 'write' ? { ...event, tookMs: event.tookMs + this.#t - t } : event;
    this.#sink({ t: this.#t, ...kept });
  }
}
