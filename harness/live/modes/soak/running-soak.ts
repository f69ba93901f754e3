import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';

export const RUN = 'soak';

/** What the parts of a running soak share, from when one process has a cluster until it lets go of it. */
export interface RunningSoak {
  observed: ObservedCluster;
  /** Drop everything. */
  signal: AbortSignal;
  /** Finish what was begun, and begin nothing more. */
  isWindingDown(): boolean;
  /** Milliseconds into the plan. */
  position(): number;
  /** Runs what disturbs a node, one thing at a time: a restore must not start a kubelet that a fault has stopped. */
  inTurn<Value>(work: () => Promise<Value>): Promise<Value>;
  note(line: string): void;
}

/** `ready` is awaited before each turn. */
export function turns(ready: () => Promise<unknown>): RunningSoak['inTurn'] {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const turn = last.then(ready).then(work);
    last = turn.catch(() => {});
    return turn;
  };
}

/** Those that can have a volume. */
export const volumeWorkers = ({ cluster, driver }: ObservedCluster) =>
  cluster.workers.filter(({ name }) => driver?.workers.includes(name) ?? true);
