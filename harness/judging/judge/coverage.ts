// What a watch of a cluster that exists was never going to see: sources that it lacks, nodes with no agent, and the
// exact time on another machine. Unlike a blind spot this is no failure, so what rests on it is unchecked, not undecided.
// In a cluster that the harness made, everything passes through as it is.
import type { Event, EventOf } from '../../history/events.ts';
import { INVARIANT_IDS, INVARIANTS, type InvariantId } from '../invariants/all.ts';
import { seconds, type Finding, type Obligation, type Source } from '../invariants/invariant.ts';
import { LONGEST_UNPROVOKED } from '../invariants/suspensions.ts';
import { POD_WORKER_RETRY, SECOND } from '../kubernetes/timers.ts';
import type { NodeState } from '../world/state.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import { API_LAG, LONGEST_API_OUTAGE, NODE_LAG, POD_AGENT_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { ALSO_NEEDED, LASTING } from './lasting-clauses.ts';

export const FROM_API: Source[] = ['pod', 'node', 'volume', 'namespace', 'attachment', 'object'];

/** The longest that failing calls would have excused a deadline. A new leader of the controllers needs less. */
export const UNSEEN_EXCUSE = LONGEST_UNPROVOKED + POD_WORKER_RETRY;
/** Over a network an API event can be this much later still, with no gap to show for it. */
const UNSEEN_OUTAGE = LONGEST_API_OUTAGE - API_LAG;
/** What was reported under a poor clock can lead to a finding this much later. */
const CLOCK_MEMORY = 30 * SECOND;
const UID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const NAMES: Record<string, string> = {
  audit: 'the audit log',
  call: 'CRI and CSI calls',
  fault: 'knowing what administrators did',
};

type Claim = Pick<Obligation, 'clause' | 'subject' | 'needs'> & Partial<Pick<Obligation, 'wait' | 'since'>>;

export class Coverage {
  readonly #world: World;
  readonly #unchecked: (subject: Subject, clause: string) => void;
  readonly #observedSince = new Map<NodeState, number>();
  /** Each uncertainty that a node's clock has had lately, and until when it counts. */
  readonly #clocks = new Map<NodeState, { ms: number; until: number }[]>();
  #watch: string | undefined;
  #beganAt = -Infinity;
  #endedAt = Infinity;

  constructor(world: World, unchecked: (subject: Subject, clause: string) => void) {
    this.#world = world;
    this.#unchecked = unchecked;
  }

  take(event: Event): void {
    if (!this.#world.existing) return;
    if (event.kind === 'coverage') this.#noteCoverage(event);
    else if (event.kind === 'clock') this.#noteClock(event);
    else if (event.kind === 'begin') this.#noteBeginning(event);
    else if (event.kind === 'end' && event.run === this.#watch) this.#endedAt = event.t;
  }

  lacks(source: Source): boolean {
    return this.#world.existing?.lacks.includes(source) ?? false;
  }

  observes(node: NodeState): boolean {
    return !this.#world.existing || this.#observedSince.has(node);
  }

  /** How much further apart than in a cluster of the harness's own two observers may put one moment on these nodes. */
  lagOf(nodes: NodeState[]): number {
    return this.#world.existing && nodes.length > 0 ? POD_AGENT_LAG + this.#uncertaintyOf(nodes) : 0;
  }

  #uncertaintyOf(nodes: NodeState[]): number {
    const { now } = this.#world;
    const each = nodes.map((node) =>
      Math.max(0, ...(this.#clocks.get(node) ?? []).map((c) => (c.until > now ? c.ms : 0))),
    );
    const [first = 0, second = 0] = each.sort((a, b) => b - a);
    return first + second;
  }

  /** What is about nodes alone belongs to every namespace. */
  isInScope({ namespace, pods = [], volumes = [], others = [] }: Subject): boolean {
    const wanted = this.#world.existing?.namespaces;
    if (!wanted) return true;
    const names = [
      ...(namespace ? [namespace.record.name] : []),
      ...pods.map(({ record }) => record?.namespace),
      ...volumes.map(({ record }) => record?.claim?.split('/')[0]),
      ...others.map((label) => label.split('/')[1]),
    ];
    return names.length === 0 || names.some((name) => wanted.includes(name ?? ''));
  }

  /** Whether the invariant could have found anything wrong with this object. */
  counts(id: InvariantId, subject: Subject): boolean {
    if (!this.#world.existing) return true;
    const claim = { clause: '', subject };
    return (
      this.isInScope(subject) && !this.#lacking(INVARIANTS[id].needs, id in LASTING) && !this.#hasNoAgent(id, claim)
    );
  }

  /** The finding, unless it cannot be judged. */
  finding(id: InvariantId, finding: Finding): Finding | undefined {
    if (!this.#world.existing) return finding;
    if (!this.#isJudged(id, finding, false)) return undefined;
    return { ...finding, doubt: finding.doubt ?? this.#clockDoubt(id, finding) };
  }

  /** Those that can be judged, each with the time that what is not seen could account for. */
  obligations(id: InvariantId, all: Iterable<Obligation>): Iterable<Obligation> {
    return this.#world.existing ? this.#narrowed(id, all) : all;
  }

  *#narrowed(id: InvariantId, all: Iterable<Obligation>): Iterable<Obligation> {
    for (const obligation of all) {
      const { clause, subject, wait, needs = INVARIANTS[id].needs } = obligation;
      const isLasting = LASTING[id] === 'all' || (LASTING[id]?.includes(clause) ?? false);
      // The cluster goes on after the watch, and would always have some deadline open.
      if (beganAt(obligation) > this.#endedAt || !this.#isJudged(id, obligation, isLasting)) continue;
      const nodes = nodesOf(subject);
      const hasUnseenExcuse =
        wait && (needs.some((each) => this.lacks(each)) || this.#awaitsUnseenController(obligation));
      const observedSince = Math.max(...nodes.map((node) => this.#observedSince.get(node) ?? -Infinity));
      const isOlder = beganAt(obligation) <= Math.max(observedSince, this.#beganAt);
      const apiLag = needs.some((each) => FROM_API.includes(each)) ? UNSEEN_OUTAGE : 0;
      yield {
        ...obligation,
        ...(isOlder && { message: () => `${obligation.message()} (this began before it could be observed)` }),
        since: Math.max(obligation.since, observedSince),
        allowed: obligation.allowed + (hasUnseenExcuse ? UNSEEN_EXCUSE : 0) + this.lagOf(nodes) + apiLag,
        doubt: obligation.doubt ?? (isLasting ? undefined : this.#clockDoubt(id, obligation)),
      };
    }
  }

  #isJudged(id: InvariantId, claim: Claim, isLasting: boolean): boolean {
    if (!this.isInScope(claim.subject)) return false;
    const unseen = this.#unseen(id, claim, isLasting);
    if (unseen) this.#unchecked(claim.subject, `${id}: ${unseen}`);
    return !unseen;
  }

  #unseen(id: InvariantId, claim: Claim, isLasting: boolean): string | undefined {
    const { clause, subject, since = Infinity, needs = INVARIANTS[id].needs } = claim;
    const also = ALSO_NEEDED[id];
    const lacking = this.#lacking(also?.clauses.includes(clause) ? [...needs, also.source] : needs, isLasting);
    if (lacking) return lacking;
    // A node that is not Ready suspends the deadline, and is what there is to report.
    if (this.#hasNoAgent(id, claim, isLasting && claim.wait ? isDown : undefined))
      return 'what happens on a node with no agent';
    if (subject.pods?.some(({ uid, record }) => !record && !UID.test(uid))) return 'static pods that have no mirror';
    if (isLasting) return undefined;
    if (this.#awaitsUnseenController(claim)) return 'what is owed by a controller manager that no agent sees';
    const from = Math.min(since, ...(subject.pods ?? []).map(({ firstSeenAt }) => firstSeenAt));
    const isOlder = nodesOf(subject).some((node) => from < (this.#observedSince.get(node) ?? -Infinity));
    return isOlder && needsNodes(needs) ? "what rests on the time before a node's agent started" : undefined;
  }

  #lacking(needs: Source[], isLasting: boolean): string | undefined {
    const source = needs.find((each) => this.lacks(each) && !(isLasting && each === 'call'));
    return source && `what rests on ${NAMES[source] ?? `${source} events`}`;
  }

  /** Even a clause that needs only the API may be excused by what its node shows, such as a reboot. */
  #hasNoAgent(id: InvariantId, { subject, needs = [] }: Claim, except?: (node: NodeState) => boolean): boolean {
    const own = INVARIANTS[id].needs;
    if (own.length > 0 && !needsNodes([...own, ...needs])) return false;
    return nodesOf(subject).some((node) => !this.observes(node) && !except?.(node));
  }

  #awaitsUnseenController({ wait }: Claim): boolean {
    if (wait !== 'finalization' && wait !== 'move') return false;
    for (const { daemons } of this.#observedSince.keys()) if (daemons.has('kube-controller-manager')) return false;
    return true;
  }

  #clockDoubt(id: InvariantId, { subject, needs = [] }: Claim): string | undefined {
    const ms = needsNodes([...INVARIANTS[id].needs, ...needs]) ? this.#uncertaintyOf(nodesOf(subject)) : 0;
    return ms > NODE_LAG ? `with the node's clock known only to within ${seconds(ms)}` : undefined;
  }

  #noteBeginning({ t, run, partOf, catchAll }: EventOf<'begin'>): void {
    if (catchAll && partOf === undefined) [this.#watch, this.#beganAt] = [run, t];
    for (const id of INVARIANT_IDS) {
      const lacking = this.#lacking(INVARIANTS[id].needs, LASTING[id] === 'all');
      if (lacking) this.#unchecked({ run }, `${id}: ${lacking}`);
    }
  }

  #noteCoverage({ t, node: name, observed, reason }: EventOf<'coverage'>): void {
    const node = this.#world.node(name);
    if (observed) this.#observedSince.set(node, t);
    else {
      this.#observedSince.delete(node);
      this.#clocks.delete(node);
      node.timeline.add(t, name, `no longer observed${reason ? `, as ${reason}` : ''}`);
    }
    for (const pod of this.#world.pods.values())
      if (pod.node === node) Object.assign(pod, { preexisting: true, changedAt: t });
  }

  #noteClock({ t, node: name, uncertaintyMs }: EventOf<'clock'>): void {
    const node = this.#world.node(name);
    const earlier = (this.#clocks.get(node) ?? []).filter(({ until }) => until > t);
    for (const each of earlier) each.until = Math.min(each.until, t + each.ms + CLOCK_MEMORY);
    this.#clocks.set(node, [...earlier, { ms: uncertaintyMs, until: Infinity }]);
  }
}

const needsNodes = (needs: Source[]): boolean => needs.some((source) => !FROM_API.includes(source));

const isDown = ({ isGone, conditions }: NodeState): boolean => !isGone && conditions.until('node-unready') === Infinity;

/** All that follows from a deletion began with it. */
const beganAt = ({ since, subject: { namespace, pods = [] } }: Obligation): number =>
  Math.min(since, namespace?.terminatingAt ?? Infinity, ...pods.map(({ deletions }) => deletions[0]?.t ?? Infinity));
