import { podLabel } from '../../world/queries.ts';
import type { About } from './types.ts';

/** Log lines are searched for this many names at most. */
const MAX_TERMS = 64;

/** The objects that a timeline is about, named as in a violation: `pv/lun-0`, `pod/ns/writer`, `node/worker`. */
export class Selection {
  readonly #objects = new Set<string>();
  readonly #terms = new Set<string>();

  add(objects: string[]): this {
    for (const object of objects) {
      this.#objects.add(object);
      const term = object.slice(object.indexOf('/') + 1);
      if (term && !object.startsWith('node/') && this.#terms.size < MAX_TERMS) this.#terms.add(term);
    }
    return this;
  }

  covers({ pod, claimed = [], volume, namespace = pod?.record?.namespace }: About): boolean {
    const volumes = volume === undefined ? claimed : [volume];
    return (
      (namespace !== undefined && this.#objects.has(`namespace/${namespace}`)) ||
      (pod !== undefined && (this.#objects.has(podLabel(pod)) || this.#objects.has(`pod/${pod.uid}`))) ||
      volumes.some((name) => this.#objects.has(`pv/${name}`))
    );
  }

  hasNode(node: string | undefined): boolean {
    return this.#objects.has(`node/${node}`);
  }

  isMentionedIn(line: string): boolean {
    for (const term of this.#terms) if (line.includes(term)) return true;
    return false;
  }
}
