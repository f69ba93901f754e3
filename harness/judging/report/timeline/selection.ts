import type { About } from './types.ts';

/** Log lines are searched for this many names at most. */
const MAX_TERMS = 64;

/** The objects that a timeline is about, named as in a violation: `pv/lun-0`, `pod/ns/writer`, `node/worker`. */
export class Scope {
  readonly #objects = new Set<string>();
  readonly #terms = new Set<string>();

  constructor(objects: string[] = []) {
    for (const object of objects) this.add(object);
  }

  add(object: string): void {
    this.#objects.add(object);
    if (!object.startsWith('node/')) this.addTerm(object.slice(object.indexOf('/') + 1));
  }

  addTerm(term: string): void {
    if (term && this.#terms.size < MAX_TERMS) this.#terms.add(term);
  }

  covers({ pod, volume, namespace = pod?.namespace }: About): boolean {
    const volumes = volume === undefined ? (pod?.volumes ?? []) : [volume];
    return (
      (namespace !== undefined && this.#objects.has(`namespace/${namespace}`)) ||
      (pod !== undefined && this.#objects.has(`pod/${pod.namespace}/${pod.name}`)) ||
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
