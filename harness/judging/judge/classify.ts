import type { Finding } from '../invariants/invariant.ts';
import { MECHANISMS } from '../mechanisms/all.ts';
import type { Mechanism } from '../mechanisms/mechanism.ts';
import type { PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { affects, type KnownIssue } from './known-issue.ts';
import type { InvariantId, Violation } from './results.ts';
import { nodesOf } from './subject.ts';

/** Gives each finding its mechanism, where one can be seen, and says whether that is a known issue of this release. */
export class Classifier {
  readonly #world: World;
  readonly #knownIssues: readonly KnownIssue[];
  readonly #afflicted = new WeakMap<object, { uid?: string; mechanisms: Mechanism[] }>();

  constructor(world: World, knownIssues: readonly KnownIssue[]) {
    this.#world = world;
    this.#knownIssues = knownIssues;
  }

  classify(invariant: InvariantId, finding: Finding): Pick<Violation, 'class' | 'mechanism' | 'upstream'> {
    const mechanism = this.#mechanismOf(invariant, finding)?.id;
    if (mechanism === undefined) return { class: 'violated' };
    const kubelet = this.#world.kubeletOf(nodesOf(finding.subject)[0]);
    const issue = this.#knownIssues.find(
      (each) =>
        each.mechanism === mechanism &&
        each.invariants.includes(invariant) &&
        affects(each, each.component === 'control-plane' ? this.#world.kubernetes : kubelet),
    );
    if (!issue) return { class: 'violated', mechanism };
    return { class: issue.byDesign ? 'by-design' : 'known', mechanism, upstream: issue.upstream };
  }

  /** A mechanism that an earlier violation showed on the same object accounts for this finding too. */
  hasProvenCause(invariant: InvariantId, finding: Omit<Finding, 'message'>): boolean {
    const { pods = [], volumes = [] } = finding.subject;
    return [...pods, ...volumes]
      .flatMap((each) => this.#afflictions(each))
      .some(
        (each) =>
          each.leadsTo?.includes(invariant) || (each.shownBy.includes(invariant) && each.sees(finding, this.#world)),
      );
  }

  #mechanismOf(invariant: InvariantId, finding: Finding): Mechanism | undefined {
    const { pods = [], volumes = [] } = finding.subject;
    const objects = [...pods, ...volumes];
    const seen = MECHANISMS.find((each) => each.shownBy.includes(invariant) && each.sees(finding, this.#world));
    if (!seen)
      return objects.flatMap((each) => this.#afflictions(each)).findLast(({ leadsTo }) => leadsTo?.includes(invariant));
    for (const object of objects) {
      const mechanisms = [...this.#afflictions(object).filter((each) => each !== seen), seen];
      this.#afflicted.set(object, { uid: object.record?.uid, mechanisms });
    }
    return seen;
  }

  /** The world keeps one state for a volume's name, but a new volume of that name inherits nothing. */
  #afflictions(object: PodState | VolumeState): Mechanism[] {
    const known = this.#afflicted.get(object);
    return known && known.uid === object.record?.uid ? known.mechanisms : [];
  }
}
