/** The node lifecycle controller stops evicting once three or more nodes, and at least this share, are not Ready. */
const UNHEALTHY_ZONE = 0.55;

/** Keeps enough nodes healthy that the control plane goes on behaving as it does in a healthy cluster. */
export class Outages {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(nodes: number) {
    this.#free = Math.max(Math.min(2, nodes - 1), Math.ceil(UNHEALTHY_ZONE * nodes) - 1);
  }

  /** Resolves when one more node may go down, with what to call when it is back. */
  async take(): Promise<() => void> {
    if (this.#free > 0) this.#free -= 1;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    return () => {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#free += 1;
    };
  }
}
