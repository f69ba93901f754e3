import type { InvariantId } from '../invariants/all.ts';
import { CONTAINER_COLLECTION } from '../kubernetes/timers.ts';
import { MECHANISMS } from '../mechanisms/all.ts';
import type { Mechanism, Sighting } from '../mechanisms/mechanism.ts';
import { holderAt } from '../world/holders.ts';
import type { PodState, VolumeState } from '../world/state.ts';
import { nodesOf } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import { Blamer } from './blame.ts';
import { affects, affectsRuntime, type KnownIssue } from './known-issue.ts';
import type { Violation } from './results.ts';

export type Classification = Pick<Violation, 'class' | 'mechanism' | 'upstream' | 'blame'>;

/** A mechanism that was seen on an object, and the finding that showed it. */
interface Cause {
  mechanism: Mechanism;
  finding: Sighting;
  seenAt: number;
}

/** Gives each finding its mechanism, where one can be seen, and says whether that is a known issue of this release. */
export class Classifier {
  readonly #world: World;
  readonly #knownIssues: readonly KnownIssue[];
  readonly #blamer: Blamer;
  readonly #causes = new WeakMap<PodState | VolumeState, Cause[]>();

  constructor(world: World, knownIssues: readonly KnownIssue[]) {
    this.#world = world;
    this.#knownIssues = knownIssues;
    this.#blamer = new Blamer(world);
  }

  classify(invariant: InvariantId, finding: Sighting): Classification {
    const driver = this.#blamer.provenDriver(invariant, finding);
    if (driver) return { class: 'violated', blame: driver };
    const classification = this.#byMechanism(invariant, finding);
    const blame = this.#blamer.otherwise(invariant, finding, classification.mechanism !== undefined);
    return blame ? { ...classification, blame } : classification;
  }

  #byMechanism(invariant: InvariantId, finding: Sighting): Classification {
    const mechanism = this.#mechanismOf(invariant, finding)?.id;
    if (mechanism === undefined) return { class: 'violated' };
    const kubelet = this.#world.kubeletOf(nodesOf(finding.subject)[0]);
    const issue = this.#knownIssues.find(
      (each) =>
        each.mechanism === mechanism &&
        each.invariants.includes(invariant) &&
        affectsRuntime(each, this.#world.runtime) &&
        affects(each, each.component === 'control-plane' ? this.#world.kubernetes : kubelet),
    );
    if (!issue) return { class: 'violated', mechanism };
    return { class: issue.byDesign ? 'by-design' : 'known', mechanism, upstream: issue.upstream };
  }

  isExplained(invariant: InvariantId, finding: Sighting): boolean {
    return !this.#blamer.provenDriver(invariant, finding) && this.#mechanismOf(invariant, finding) !== undefined;
  }

  /** A mechanism that an earlier violation showed on the same object accounts for this finding too. */
  hasProvenCause(invariant: InvariantId, finding: Sighting): boolean {
    const isShown = (mechanism: Mechanism) => this.#shows(mechanism, invariant, finding);
    return this.#stillActing(finding).some(
      (each) =>
        each.leadsTo?.includes(invariant) ||
        isShown(each) ||
        MECHANISMS.some((other) => each.prolongs?.includes(other.id) && isShown(other)),
    );
  }

  #shows(mechanism: Mechanism, invariant: InvariantId, finding: Sighting): boolean {
    return mechanism.shownBy.includes(invariant) && mechanism.sees(finding, this.#world);
  }

  #mechanismOf(invariant: InvariantId, finding: Sighting): Mechanism | undefined {
    const mechanism = MECHANISMS.find((each) => this.#shows(each, invariant, finding));
    if (!mechanism) return this.#stillActing(finding).findLast(({ leadsTo }) => leadsTo?.includes(invariant));
    const { pods = [], volumes = [] } = finding.subject;
    // A pod's finding names all of its volumes, and the cause may be of only one.
    const isOf = (volume: VolumeState) =>
      volumes.length === 1 ||
      mechanism.sees({ ...finding, subject: { ...finding.subject, volumes: [volume] } }, this.#world);
    for (const object of [...pods, ...volumes.filter(isOf)]) {
      const others = this.#causes.get(object)?.filter((each) => each.mechanism !== mechanism) ?? [];
      this.#causes.set(object, [...others, { mechanism, finding, seenAt: this.#world.now }]);
    }
    return mechanism;
  }

  /** The mechanisms seen earlier that can still act on the finding: on every one of its pods, or else on its volume. */
  #stillActing({ subject }: Sighting): Mechanism[] {
    const { pods = [], volumes = [] } = subject;
    const world = this.#world;
    const [first, ...rest] = pods.map((pod) =>
      (this.#causes.get(pod) ?? [])
        .filter(
          ({ mechanism, finding, seenAt }) =>
            world.now - seenAt <= CONTAINER_COLLECTION || mechanism.sees(finding, world),
        )
        .map(({ mechanism }) => mechanism),
    );
    if (first) return rest.every((others) => others.length > 0) ? first : [];

    // The same node has had the volume ever since, and its kubelet has not taken it up again.
    const [node] = nodesOf(subject);
    return volumes.flatMap((volume) => {
      const placement = volume.placements.get(node?.name ?? '');
      const holder = placement && holderAt(world, volume, placement);
      const heldSince = holder ? Math.max(holder.since, placement.remountedAt) : Infinity;
      return (this.#causes.get(volume) ?? [])
        .filter(({ finding, seenAt }) => nodesOf(finding.subject)[0] === node && heldSince <= seenAt)
        .map(({ mechanism }) => mechanism);
    });
  }
}
