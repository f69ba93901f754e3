import type { ClusterNode } from '../../cluster/types.ts';
import { inject, type Fault } from '../faults/inject.ts';
import { LABEL, patchNode } from '../faults/remedies.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { PATIENCE, NeverSeen, type Scope } from '../running-script.ts';
import { Pod } from './pod.ts';

/** Nothing in the history says when a budget has room again, so a drain asks again, as kubectl does. */
const EVICTION_RETRY = 1 * SECOND;

export interface Drain extends Fault {
  evicted: Pod[];
  /** A disruption budget turned at least one eviction down. */
  wasRefused(): Promise<void>;
}

/** What an administrator does to nodes. Each is undone after the scenario, like a fault. */
export class Nodes {
  readonly #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  cordon(node: ClusterNode): Promise<Fault> {
    const scope = this.#scope;
    return inject(scope, { name: 'cordon', node, detail: `cordoned ${node.name}` }, async () => {
      await patchNode(scope, node.name, { spec: { unschedulable: true } });
      await scope.until(`${node.name} is cordoned`, () => scope.world.node(node.name).record?.unschedulable);
    });
  }

  /** Cordons the node and evicts its pods. Returns when each eviction has been accepted; `heal` uncordons. */
  async drain(node: ClusterNode): Promise<Drain> {
    const scope = this.#scope;
    const cordon = await this.cordon(node);
    const evicted = [...scope.world.pods.values()]
      .filter((pod) => pod.node?.name === node.name && pod.record && !pod.record.mirrorOf && pod.goneAt === undefined)
      .map((state) => new Pod(scope, state));
    const givenUpAt = scope.world.now + PATIENCE;
    let refusals = 0;
    const evict = async (pod: Pod) => {
      while (!(await pod.evict())) {
        refusals += 1;
        if (scope.world.now > givenUpAt) throw new NeverSeen(`the eviction of pod ${pod.name} is allowed`);
        const retryAt = scope.world.now + EVICTION_RETRY;
        await scope.until(`the disruption budget allows for pod ${pod.name}`, () => scope.world.now >= retryAt);
      }
    };
    await Promise.all(evicted.map(evict));
    const wasRefused = async () => {
      await scope.witness('a disruption budget refused an eviction', () => refusals > 0, 0);
    };
    return { ...cordon, evicted, wasRefused };
  }

  /** Gives the node a label, which `selector` matches and `heal` removes. */
  async label(node: ClusterNode): Promise<Fault & { selector: Record<string, string> }> {
    const selector = { [LABEL]: node.name };
    const fault = await inject(this.#scope, { name: 'label', node, detail: `labelled ${node.name}` }, () =>
      patchNode(this.#scope, node.name, { metadata: { labels: selector } }),
    );
    return { ...fault, selector };
  }

  async unready(node: ClusterNode): Promise<void> {
    await this.#scope.witness(
      `${node.name} is not Ready`,
      () => this.#scope.world.node(node.name).record?.ready === false,
    );
  }
}
