import type { ClusterNode } from '../cluster/types.ts';
import { inject, type Fault } from './faults/inject.ts';
import { LABEL, patchNode } from './faults/remedies.ts';
import { SECOND } from '../../judging/kubernetes/timers.ts';
import { PATIENCE, NeverSeen, type RunningScript } from './running-script.ts';
import { Pod } from './workloads/pod.ts';

/** Nothing in the history says when a budget has room again, so a drain asks again, as kubectl does. */
const EVICTION_RETRY = 1 * SECOND;

export interface Drain extends Fault {
  evicted: Pod[];
  /** A disruption budget turned at least one eviction down. */
  wasRefused(): Promise<void>;
}

/** What an administrator does to nodes. Each is undone after the scenario, like a fault. */
export class Nodes {
  readonly #script: RunningScript;

  constructor(script: RunningScript) {
    this.#script = script;
  }

  cordon(node: ClusterNode): Promise<Fault> {
    const script = this.#script;
    return inject(script, { name: 'cordon', node, detail: `cordoned ${node.name}` }, async () => {
      await patchNode(script, node.name, { spec: { unschedulable: true } });
      await script.until(`${node.name} is cordoned`, () => script.world.node(node.name).record?.unschedulable);
    });
  }

  /** Cordons the node and evicts its pods. Returns when each eviction has been accepted; `heal` uncordons. */
  async drain(node: ClusterNode): Promise<Drain> {
    const script = this.#script;
    const cordon = await this.cordon(node);
    const evicted = [...script.world.pods.values()]
      .filter((pod) => pod.node?.name === node.name && pod.record && !pod.record.mirrorOf && pod.goneAt === undefined)
      .map((state) => new Pod(script, state));
    const givenUpAt = script.world.now + PATIENCE;
    let refusals = 0;
    const evict = async (pod: Pod) => {
      while (!(await pod.evict())) {
        refusals += 1;
        if (script.world.now > givenUpAt) throw new NeverSeen(`the eviction of pod ${pod.name} is allowed`);
        const retryAt = script.world.now + EVICTION_RETRY;
        await script.until(`the disruption budget allows for pod ${pod.name}`, () => script.world.now >= retryAt);
      }
    };
    await Promise.all(evicted.map(evict));
    const wasRefused = async () => {
      await script.witness('a disruption budget refused an eviction', () => refusals > 0, 0);
    };
    return { ...cordon, evicted, wasRefused };
  }

  /** Gives the node a label, which `selector` matches and `heal` removes. */
  async label(node: ClusterNode): Promise<Fault & { selector: Record<string, string> }> {
    const selector = { [LABEL]: node.name };
    const fault = await inject(this.#script, { name: 'label', node, detail: `labelled ${node.name}` }, () =>
      patchNode(this.#script, node.name, { metadata: { labels: selector } }),
    );
    return { ...fault, selector };
  }

  async unready(node: ClusterNode): Promise<void> {
    await this.#script.witness(
      `${node.name} is not Ready`,
      () => this.#script.world.node(node.name).record?.ready === false,
    );
  }
}
