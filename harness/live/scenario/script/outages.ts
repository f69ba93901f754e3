/** The node lifecycle controller stops evicting once three or more nodes, and at least this share, are not Ready. */
const UNHEALTHY_ZONE = 0.55;

/** Keeps enough nodes healthy that the control plane goes on behaving as it does in a healthy cluster. */
export class Outages {
  readonly #most: number;
  /** The node of each outage. One node can have several. */
  readonly #down: string[] = [];

  constructor(nodes: number) {
    this.#most = Math.max(Math.min(2, nodes - 1), Math.ceil(UNHEALTHY_ZONE * nodes) - 1);
  }

  /** Gives what to call when the node is back, or nothing if it may not go down yet. */
  take(node: string): (() => void) | undefined {
    if (new Set([...this.#down, node]).size > this.#most) return undefined;
    this.#down.push(node);
    return () => void this.#down.splice(this.#down.indexOf(node), 1);
  }
}
