import type { ClusterNode } from '../cluster/types.ts';
import { cordon, drain, label, type Drain } from './faults/administration.ts';
import type { Fault } from './faults/definition.ts';
import { inject } from './faults/inject.ts';
import type { RunningScript } from './script/running-script.ts';

/** What an administrator does to nodes. Each is undone after the scenario, like a fault. */
export interface Nodes {
  cordon(node: ClusterNode): Promise<Fault>;
  /** Cordons the node and evicts its pods. Returns when each eviction has been accepted; `heal` uncordons. */
  drain(node: ClusterNode): Promise<Drain>;
  /** Gives the node a label, which `selector` matches and `heal` removes. */
  label(node: ClusterNode): Promise<Fault & { selector: Record<string, string> }>;
  unready(node: ClusterNode): Promise<void>;
}

export const nodesFor = (script: RunningScript): Nodes => ({
  cordon: (node) => inject(script, cordon, node),
  drain: (node) => inject(script, drain, node),
  label: (node) => inject(script, label, node),
  async unready({ name }) {
    await script.witness(`${name} is not Ready`, () => script.world.node(name).record?.ready === false);
  },
});
