import { API_LAG, LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import type { Finding, Obligation } from './invariant.ts';

/** What is wrong, as far as is known by now. */
type Suspicion = () => Finding | undefined | false;

/**
 * Changes that are wrong however soon they are undone, but only by the word of another observer, which may come a
 * little later.
 */
export class Suspicions {
  readonly #world: World;
  #open: { key: string; since: number; allowed: number; find: Suspicion }[] = [];
  #count = 0;

  constructor(world: World) {
    this.#world = world;
  }

  add(find: Suspicion, allowed = API_LAG): void {
    this.#open.push({ key: `suspicion/${++this.#count}`, since: this.#world.now, allowed, find });
  }

  /** Each is kept until it has been judged, even on a starved host. */
  obligations(): Obligation[] {
    const kept = this.#world.now - LONGEST_OBSERVER_DELAY - 2 * API_LAG;
    this.#open = this.#open.filter(({ since, allowed }) => since + allowed >= kept);
    const found: Obligation[] = [];
    for (const { key, since, allowed, find } of this.#open) {
      const finding = find();
      if (finding) found.push({ ...finding, key, since, allowed, message: () => finding.message });
    }
    return found;
  }
}
