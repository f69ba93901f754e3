// Tells a leak from a sawtooth, a warm-up, a step and noise, in fixed memory.
//
// It follows a series' floor, since what a collector can free is no leak. A stretch of the series is cut into six
// blocks, and it drifts only if the floor rises from every block to the next, by enough in all, and without levelling
// off. What it cannot tell from a leak is a straight rise that outlasts the warm-up and the shortest stretch together.
import { SECOND } from '../kubernetes/timers.ts';

const FIRST_BUCKET = 60 * SECOND;
const MOST_BUCKETS = 384;
const BLOCKS = 6;
const LEAST_BUCKETS_PER_BLOCK = 5;
const SHORTER = 0.7;
/** A block's floor is this quantile of its buckets' minima, so one dip does not hide a leak. */
const FLOOR_QUANTILE = 0.25;
/** Each rise must be this share of the mean rise, and the last two this share of the first two. */
const LEAST_STEP = 0.25;
const LEAST_LATE_PACE = 0.75;
/** It is tested at every bucket, so noise gets many chances. Passes must lead failures by this many. */
const CONFIRMATIONS = 15;

export interface TrendLimits {
  warmUpMs: number;
  shortestMs: number;
  /** The floor must rise by this much, and by this share of where it began. */
  rise: number;
  share: number;
}

export interface Drift {
  from: number;
  to: number;
  overMs: number;
}

export class Trend {
  readonly #limits: TrendLimits;
  #startsAt: number | undefined;
  #lead = 0;
  #width = FIRST_BUCKET;
  /** The least value in each bucket, or Infinity. The last is still filling. */
  #minima: number[] = [];

  constructor(limits: TrendLimits) {
    this.#limits = limits;
  }

  /** It has lasted long enough to be judged. */
  get isMature(): boolean {
    return (this.#minima.length - 1) * this.#width >= this.#limits.shortestMs;
  }

  /** Gives the drift, if this sample completes a bucket and there is one. */
  add(t: number, value: number): Drift | undefined {
    this.#startsAt ??= t + this.#limits.warmUpMs;
    if (t < this.#startsAt) return undefined;
    while (t - this.#startsAt >= this.#width * MOST_BUCKETS) this.#coarsen();
    const index = Math.floor((t - this.#startsAt) / this.#width);
    const drift = index >= this.#minima.length ? this.#confirmedDrift() : undefined;
    while (this.#minima.length <= index) this.#minima.push(Infinity);
    this.#minima[index] = Math.min(this.#minima[index]!, value);
    return drift;
  }

  #coarsen(): void {
    const fine = this.#minima;
    this.#minima = fine.flatMap((value, index) => (index % 2 ? [] : Math.min(value, fine[index + 1] ?? Infinity)));
    this.#width *= 2;
  }

  #confirmedDrift(): Drift | undefined {
    const drift = this.#drift();
    this.#lead = Math.max(0, this.#lead + (drift ? 1 : -1));
    return this.#lead >= CONFIRMATIONS ? drift : undefined;
  }

  /** Tries the whole series and then ever shorter ends of it, as a leak may begin on the fifth day. */
  #drift(): Drift | undefined {
    const all = this.#minima.filter(Number.isFinite);
    if (Math.max(...all) - Math.min(...all) < this.#limits.rise) return undefined;
    for (
      let size = Math.floor(all.length / BLOCKS);
      size >= LEAST_BUCKETS_PER_BLOCK;
      size = Math.floor(size * SHORTER)
    ) {
      if (size * BLOCKS * this.#width < this.#limits.shortestMs) return undefined;
      const start = all.length - size * BLOCKS;
      const floors = Array.from({ length: BLOCKS }, (_, block) =>
        quantile(all.slice(start + block * size, start + (block + 1) * size), FLOOR_QUANTILE),
      );
      const [from, to] = [floors[0]!, floors.at(-1)!];
      // A level that the series has been at before, and come down from, is one more tooth.
      const earlierPeak = start < size ? -Infinity : Math.max(...all.slice(0, start));
      const isEnough = to - Math.max(from, earlierPeak) >= Math.max(this.#limits.rise, this.#limits.share * from);
      if (isEnough && risesSteadily(floors)) return { from, to, overMs: size * (BLOCKS - 1) * this.#width };
    }
    return undefined;
  }
}

export const quantile = (values: number[], rank: number): number =>
  Float64Array.from(values).sort()[Math.floor((values.length - 1) * rank)]!;

function risesSteadily(floors: number[]): boolean {
  const steps = floors.slice(1).map((floor, index) => floor - floors[index]!);
  const mean = (floors.at(-1)! - floors[0]!) / steps.length;
  const [early, late] = [steps[0]! + steps[1]!, steps.at(-1)! + steps.at(-2)!];
  return steps.every((step) => step >= LEAST_STEP * mean) && late >= LEAST_LATE_PACE * early;
}
