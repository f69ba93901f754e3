import type { Check } from '../invariants/invariant.ts';
import type { Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';

/** Finds the objects that one invariant has judged. Each must be asked about before the world forgets it. */
export class Counter {
  readonly #world: World;
  readonly #judges: Check['judges'];
  readonly #count: (subject: Subject) => void;
  readonly #counted = new WeakSet<object>();

  constructor(world: World, judges: Check['judges'], count: (subject: Subject) => void) {
    this.#world = world;
    this.#judges = judges;
    this.#count = count;
  }

  countAll(): void {
    const { pods, volumes, namespaces, nodes } = this.#world;
    const judges = this.#judges;
    for (const pod of judges.pod ? pods.values() : []) {
      if (this.#counted.has(pod) || !pod.record || pod.blind || !judges.pod!(pod)) continue;
      this.#counted.add(pod);
      this.#count({ pods: [pod] });
    }
    // These two can pass from one result to another.
    for (const volume of judges.volume ? volumes.values() : [])
      if (judges.volume!(volume)) this.#count({ volumes: [volume] });
    for (const node of judges.node ? nodes.values() : []) if (judges.node!(node)) this.#count({ nodes: [node] });
    for (const name of judges.namespace ? namespaces.keys() : []) this.countNamespace(name);
  }

  countNamespace(name: string): void {
    const namespace = this.#world.namespaces.get(name);
    if (namespace && this.#judges.namespace?.(namespace)) this.#count({ namespace });
  }
}
