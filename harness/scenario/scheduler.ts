// Leases a cluster's workers to scenarios, so that they run side by side and no fault reaches another's pods.
import type { Scenario } from './scenario.ts';

/** More than this on one worker would only queue up behind its kubelet. */
const MOST_SHARERS = 4;

export type Needs = Pick<Scenario, 'workers' | 'disturbs'>;

export interface Lease<Node> {
  workers: Node[];
  exclusive: Node[];
  /** Frees the workers. Those in `retire` are never leased again. */
  release(retire?: Node[]): void;
  /** The scenario has left nothing in the cluster, so one that must be alone can start. */
  leave(): void;
}

interface Request<Node> {
  needs: Needs;
  resolve: (lease: Lease<Node>) => void;
  reject: (error: unknown) => void;
}

export class Scheduler<Node> {
  /** For each worker in service, how many share it, or Infinity while one has it to itself. */
  readonly #users: Map<Node, number>;
  readonly #queue: Request<Node>[] = [];
  #present = 0;
  #someoneIsAlone = false;

  constructor(workers: Node[]) {
    this.#users = new Map(workers.map((worker) => [worker, 0]));
  }

  /** Requests are served in order, but one that fits goes ahead of one that does not. */
  lease(needs: Needs): Promise<Lease<Node>> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ needs, resolve, reject });
      this.#serve();
    });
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
      else if (needs.workers <= this.#users.size) this.#queue.push(request);
      else reject(new Error(`it needs ${needs.workers} workers, and only ${this.#users.size} are in service`));
    }
  }

  #choose({ workers, disturbs }: Needs): { exclusive: Node[]; shared: Node[] } | undefined {
    if (this.#someoneIsAlone || (disturbs === 'cluster' && this.#present > 0)) return undefined;
    const alone = disturbs === 'cluster' ? workers : disturbs;
    const exclusive = [...this.#users]
      .filter(([, users]) => users === 0)
      .slice(0, alone)
      .map(([node]) => node);
    // Sharers are packed together, which leaves the most workers free for those who cannot share.
    const shared = [...this.#users]
      .filter(([node, users]) => users < MOST_SHARERS && !exclusive.includes(node))
      .sort(([, a], [, b]) => b - a)
      .slice(0, workers - alone)
      .map(([node]) => node);
    return exclusive.length === alone && alone + shared.length === workers ? { exclusive, shared } : undefined;
  }

  #grant({ disturbs }: Needs, { exclusive, shared }: { exclusive: Node[]; shared: Node[] }): Lease<Node> {
    const count = (node: Node, users: (before: number) => number) => {
      if (this.#users.has(node)) this.#users.set(node, users(this.#users.get(node)!));
    };
    for (const node of exclusive) count(node, () => Infinity);
    for (const node of shared) count(node, (users) => users + 1);
    this.#present += 1;
    this.#someoneIsAlone = disturbs === 'cluster';
    return {
      workers: [...exclusive, ...shared],
      exclusive,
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
    };
  }
}
