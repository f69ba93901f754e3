const MAX_POINTS = 300;
const FIRST_BUCKET_MS = 10_000;

export interface Point {
  /** Since the result began. */
  ms: number;
  floor: number;
  peak: number;
}

/** The lowest and highest value in each stretch of time. The stretches double whenever there would be too many. */
export class Series {
  #width = FIRST_BUCKET_MS;
  #buckets = new Map<number, Point>();

  add(ms: number, value: number): void {
    while (ms >= this.#width * MAX_POINTS) {
      const finer = this.points();
      this.#buckets = new Map();
      this.#width *= 2;
      for (const point of finer) this.#widen(point);
    }
    this.#widen({ ms, floor: value, peak: value });
  }

  /** Each is dated by the first value of its stretch. */
  points(): Point[] {
    return [...this.#buckets.values()];
  }

  #widen(point: Point) {
    const index = Math.floor(point.ms / this.#width);
    const bucket = this.#buckets.get(index);
    if (!bucket) return void this.#buckets.set(index, point);
    bucket.floor = Math.min(bucket.floor, point.floor);
    bucket.peak = Math.max(bucket.peak, point.peak);
  }
}
