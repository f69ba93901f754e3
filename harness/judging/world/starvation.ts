/** Runnable threads for each processor. Above this, a thread gets under a tenth of the time that it asks for. */
const STARVED_LOAD = 10;
/** Ticks come every second. */
const LATE_MS = 3000;
const KEPT_SPANS = 2000;

/** When the host was too busy for a missed deadline to be Kubernetes' fault. */
export class Starvation {
  readonly #spans: { from: number; to: number }[] = [];
  #lastTick: number | undefined;

  tick(t: number, load: number): void {
    const from = this.#lastTick ?? t;
    this.#lastTick = t;
    // A tick that is itself late shows a host, or a harness, that was not running.
    if (load <= STARVED_LOAD && t - from < LATE_MS) return;
    const last = this.#spans.at(-1);
    if (last?.to === from) last.to = t;
    else if (this.#spans.push({ from, to: t }) > KEPT_SPANS) this.#spans.shift();
  }

  /** Milliseconds of starvation from `t` until `now`. Time with no ticks may have been starved for all that is known. */
  since(t: number, now = this.#lastTick ?? t): number {
    const lastTick = this.#lastTick ?? -Infinity;
    let total = now - lastTick < LATE_MS ? 0 : now - Math.max(t, lastTick);
    for (let index = this.#spans.length - 1; index >= 0; index--) {
      const span = this.#spans[index]!;
      if (span.to <= t) break;
      total += span.to - Math.max(span.from, t);
    }
    return total;
  }
}
