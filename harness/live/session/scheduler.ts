// Leases a cluster's workers to scenarios, so that they run side by side and no fault reaches another's pods.
import type { Scenario } from '../scenario/scenario.ts';
import type { Held } from '../scenario/perform.ts';

/** Most sharers keep one pod there, and many only at their end. More would queue up behind an old kubelet's 5 requests a second. */
const MOST_SHARERS = 8;

/** Scenarios that start together on a busy host starve each other, and then none of them can be judged. */
const BUSY_LOAD = 3;
const STARTS_PER_TICK = 2;
/** A host that something else keeps busy never calms down, and the run must end all the same. */
const MOST_TICKS_BETWEEN_STARTS = 15;

export interface Needs<Node = never> extends Pick<Scenario, 'workers' | 'disturbs'> {
  /** Whether that worker will do in that place of the scenario's list. Any will by default. */
  suits?(this: void, node: Node, place: number): boolean;
  /** Others depend on it, so it is given to one that disturbs it only if no other worker will do. */
  isSpared?(this: void, node: Node): boolean;
}

export interface Lease<Node> extends Required<Held<Node>> {
  /** The scenario has left nothing in the cluster, so one that must be alone can start. */
  leave(): void;
  /** In place of `release` and `leave`, when nothing was started. The next request takes its turn at once. */
  decline(): void;
}

interface Request<Node> {
  needs: Needs<Node>;
  resolve: (lease: Lease<Node>) => void;
  reject: (error: unknown) => void;
}

export class Scheduler<Node> {
  /** For each worker in service, how many share it, or Infinity while one has it to itself. */
  readonly #users: Map<Node, number>;
  readonly #queue: Request<Node>[] = [];
  readonly #mostAtOnce: number;
  #present = 0;
  #someoneIsAlone = false;
  #starts = STARTS_PER_TICK;
  #ticksSinceStart = 0;

  constructor(workers: Node[], mostAtOnce = Infinity) {
    this.#mostAtOnce = mostAtOnce;
    this.#users = new Map(workers.map((worker) => [worker, 0]));
  }

  /** Requests are served in order, but one that fits goes ahead of one that does not. */
  lease(needs: Needs<Node>): Promise<Lease<Node>> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ needs, resolve, reject });
      this.#serve();
    });
  }

  /** Once a second, with the host's runnable threads for each processor. */
  tick(load: number): void {
    this.#ticksSinceStart += 1;
    const overdue = this.#present === 0 || this.#ticksSinceStart >= MOST_TICKS_BETWEEN_STARTS;
    this.#starts = load <= BUSY_LOAD ? STARTS_PER_TICK : Number(overdue);
    this.#serve();
  }

  /** Fails every request that still waits. */
  cancel(reason: unknown): void {
    for (const { reject } of this.#queue.splice(0)) reject(reason);
  }

  #serve(): void {
    for (const request of this.#queue.splice(0)) {
      const { needs, resolve, reject } = request;
      const chosen = this.#choose(needs);
      if (chosen) resolve(this.#grant(needs, chosen));
      else if (this.#pick(needs, () => 0)) this.#queue.push(request);
      else if (needs.workers <= this.#users.size) reject(new Error('too few workers with the driver are in service'));
      else reject(new Error(`it needs ${needs.workers} workers, and only ${this.#users.size} are in service`));
    }
  }

  #choose(needs: Needs<Node>) {
    const room = needs.disturbs === 'cluster' ? 1 : this.#mostAtOnce;
    if (this.#starts === 0 || this.#someoneIsAlone || this.#present >= room) return undefined;
    return this.#pick(needs, (node) => this.#users.get(node)!);
  }

  #pick(needs: Needs<Node>, usersOf: (node: Node) => number): { exclusive: Node[]; shared: Node[] } | undefined {
    const { workers, disturbs, suits = () => true, isSpared = () => false } = needs;
    const alone = disturbs === 'cluster' ? workers : disturbs;
    const chosen: Node[] = [];
    for (let place = 0; place < workers; place++) {
      const fit = [...this.#users.keys()].filter((node) => !chosen.includes(node) && suits(node, place));
      // Sharers are packed together, which leaves the most workers free for those who cannot share.
      const node =
        place < alone
          ? fit.find((each) => usersOf(each) === 0 && (!isSpared(each) || fit.every(isSpared)))
          : fit
              .filter((each) => usersOf(each) < MOST_SHARERS)
              .sort((a, b) => Number(isSpared(b)) - Number(isSpared(a)) || usersOf(b) - usersOf(a))[0];
      if (node === undefined) return undefined;
      chosen.push(node);
    }
    return { exclusive: chosen.slice(0, alone), shared: chosen.slice(alone) };
  }

  #grant({ disturbs }: Needs<Node>, { exclusive, shared }: { exclusive: Node[]; shared: Node[] }): Lease<Node> {
    const count = (node: Node, users: (before: number) => number) => {
      if (this.#users.has(node)) this.#users.set(node, users(this.#users.get(node)!));
    };
    for (const node of exclusive) count(node, () => Infinity);
    for (const node of shared) count(node, (users) => users + 1);
    this.#present += 1;
    this.#starts -= 1;
    this.#ticksSinceStart = 0;
    this.#someoneIsAlone = disturbs === 'cluster';
    const lease: Lease<Node> = {
      workers: [...exclusive, ...shared],
      exclusive,
      admitOthers: () => {
        this.#someoneIsAlone = false;
        this.#serve();
      },
      release: (retire = []) => {
        for (const node of exclusive) count(node, () => 0);
        for (const node of shared) count(node, (users) => users - 1);
        for (const node of retire) this.#users.delete(node);
        this.#serve();
      },
      leave: () => {
        this.#present -= 1;
        this.#someoneIsAlone = false;
        this.#serve();
      },
      decline: () => {
        this.#starts = Math.min(this.#starts + 1, STARTS_PER_TICK);
        lease.release();
        lease.leave();
      },
    };
    return lease;
  }
}
