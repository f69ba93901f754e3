// How far a node's clock is from the harness's. A reading of it was taken between a question and its answer, which
// bounds the offset on both sides whatever the delays were. Every such bound holds, less what the clocks have drifted.

/** The most by which NTP slews a clock. */
const DRIFT = 500e-6;
/** Both clocks are read in whole milliseconds. */
const ROUNDING_MS = 1;

export class ClockOffset {
  #least = -Infinity;
  #most = Infinity;
  #at: number | undefined;

  /** The node's time less the harness's. */
  get offsetMs(): number {
    return Math.round((this.#least + this.#most) / 2);
  }

  get uncertaintyMs(): number {
    return Math.ceil((this.#most - this.#least) / 2);
  }

  /** Gives how far a clock has jumped, as one does when its machine is suspended, and otherwise 0. */
  measure(askedAt: number, reading: number, answeredAt: number): number {
    const drift = (answeredAt - (this.#at ?? answeredAt)) * DRIFT;
    const [least, most] = [reading - answeredAt - ROUNDING_MS, reading - askedAt + ROUNDING_MS];
    const [earlierLeast, earlierMost] = [this.#least - drift, this.#most + drift];
    const hasJumped = least > earlierMost || most < earlierLeast;
    this.#least = hasJumped ? least : Math.max(least, earlierLeast);
    this.#most = hasJumped ? most : Math.min(most, earlierMost);
    this.#at = answeredAt;
    return hasJumped ? Math.ceil(Math.max(most - earlierLeast, earlierMost - least)) : 0;
  }
}
