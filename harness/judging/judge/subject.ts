import type { Subject } from '../invariants/invariant.ts';
import { podLabel } from '../world/queries.ts';
import type { NodeState } from '../world/state.ts';
import type { World } from '../world/world.ts';

export const nodesOf = ({ nodes, pods = [] }: Subject): NodeState[] =>
  nodes ?? [...new Set(pods.flatMap(({ node }) => node ?? []))];

export const isUnobserved = (world: World, subject: Subject): boolean =>
  [world, ...nodesOf(subject)].some(({ conditions }) => conditions.until('observer-blind') === Infinity);

export function objectsOf(subject: Subject): string[] {
  const { namespace, pods = [], volumes = [] } = subject;
  const objects = [
    ...(namespace ? [`namespace/${namespace.record.name}`] : []),
    ...pods.map(podLabel),
    ...volumes.map(({ name }) => `pv/${name}`),
  ];
  return objects.length > 0 ? objects : nodesOf(subject).map(({ name }) => `node/${name}`);
}
