const MAX_POINTS = 300;
const FIRST_BUCKET_MS = 10_000;

export interface Point {
  /** Since the result began. */
  ms: number;
  value: number;
}

/** The highest value in each stretch of time. The stretches double whenever there would be too many. */
export class Series {
  #width = FIRST_BUCKET_MS;
  #peaks = new Map<number, number>();

  add(ms: number, value: number): void {
    while (ms >= this.#width * MAX_POINTS) {
      const finer = this.#peaks;
      this.#peaks = new Map();
      this.#width *= 2;
      for (const [bucket, peak] of finer) this.#raise(Math.floor(bucket / 2), peak);
    }
    this.#raise(Math.floor(ms / this.#width), value);
  }

  points(): Point[] {
    return [...this.#peaks].map(([bucket, value]) => ({ ms: bucket * this.#width, value }));
  }

  #raise(bucket: number, value: number) {
    this.#peaks.set(bucket, Math.max(value, this.#peaks.get(bucket) ?? value));
  }
}
