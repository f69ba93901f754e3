/** Runnable threads for each processor. Between these the machine is busy, and well short of where deadlines are excused. */
const LOAD = { idle: 2, crowded: 4 };
/** About one namespace's life, so that a change shows before the next is made. */
const TICKS_PER_STEP = 20;
const AT_FIRST = 3;
/** Keeps a worker well below the kubelet's 110 pods. */
const MOST_PER_WORKER = 8;
const BACK_OFF = 0.75;

/** How many namespaces should be alive at once: one more while there is room, and a quarter fewer when there is none. */
export class Concurrency {
  target: number;
  readonly #most: number | undefined;
  #loads: number[] = [];

  constructor(workers: number, fixed?: number) {
    this.target = fixed ?? AT_FIRST;
    this.#most = fixed === undefined ? workers * MOST_PER_WORKER : undefined;
  }

  /** A fault stalls the work, and the idleness that follows is no sign of room. */
  tick(load: number, isDisturbed: boolean): void {
    if (this.#most === undefined || (isDisturbed && load < LOAD.idle)) return;
    if (this.#loads.push(load) < TICKS_PER_STEP) return;
    const mean = this.#loads.reduce((sum, each) => sum + each) / this.#loads.length;
    this.#loads = [];
    if (mean < LOAD.idle) this.target = Math.min(this.#most, this.target + 1);
    if (mean > LOAD.crowded) this.target = Math.max(1, Math.floor(this.target * BACK_OFF));
  }
}
