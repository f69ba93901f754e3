import type { Finding } from '../invariants/invariant.ts';
import type { InvariantId } from '../invariants/all.ts';
import type { World } from '../world/world.ts';

/** A mechanism goes by what happened, never by the wording. */
export type Sighting = Omit<Finding, 'message'>;

/**
 * A cause that can be seen in a history. It never looks at the release or the scenario, so a regression is named too.
 * It names the same object, within the time that the cause can act: a known bug must never hide a new one.
 */
export interface Mechanism {
  /** Stable: known-issue lists and users' scripts match on it. */
  id: string;
  shownBy: InvariantId[];
  /** Asked again for as long as a missed deadline stands, which runs once more when this ceases to hold. */
  sees(finding: Sighting, world: World): boolean;
  /** Later violations of these, on the same pod or volume, follow from it and inherit it while it can still act. */
  leadsTo?: InvariantId[];
  /** It keeps these other mechanisms acting on the same pod, so a starved host is not why they are seen. */
  prolongs?: string[];
}
