// What the observers could not see: in a gap, by their own account, or as another source shows.
// A blind source leaves undecided what it should have watched and the findings that rest on it, and nothing else.
import type { Event, EventOf } from '../../history/events.ts';
import { ACROSS_A_GAP, type Source } from '../invariants/invariant.ts';
import { SECOND } from '../kubernetes/timers.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { holdingsOf, podLabel } from '../world/queries.ts';
import type { NodeState, PodState, VolumeState } from '../world/state.ts';
import { nodesOf, type Subject } from '../world/subject.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { FROM_API, type Coverage } from './coverage.ts';
import { CROSS_CHECKS, hasAgent, isAuditSilent, type CrossCheck } from './cross-checks.ts';

const SHOW_VOLUMES: string[] = ['mount', 'use', 'container'];
/** A census comes with events of these, but for the mounts of a node that has none. */
const NEVER_SILENT: Source[] = ['log', 'daemon', 'mount'];
/** How long a source has for its first event, once there must be one. */
const FIRST_EVENT = 10 * SECOND;

const REFUSED_UNMOUNT = /umount: .* is busy/;

interface Outage {
  /** Absent for the API. */
  node?: NodeState;
  /** Absent if it is all of them. */
  source?: string;
  since: number;
  reason: string;
}

export interface Doubts {
  undecided(subject: Subject, reason: string): void;
  /** Of every result that is under way. */
  allUndecided(reason: string, since?: number): void;
}

export class BlindSpots {
  readonly #world: World;
  readonly #coverage: Coverage;
  readonly #doubts: Doubts;
  readonly #outages = new Map<string, Outage>();
  readonly #doubted = new WeakSet<PodState | VolumeState>();
  /** The kinds that a list, a request or a log line shows there must be, and since when. */
  readonly #expected = new Map<Source, number>();
  readonly #unmet: () => { pod: PodState; check: CrossCheck }[];
  readonly #unmetSince = new WeakMap<PodState, Map<CrossCheck, number>>();
  /** By `node/source`: when the last pod came that it missed. */
  readonly #missedAt = new Map<string, number>();
  /** Whether anything has shown that a node had a mount. Absent until its mounts have been looked for. */
  readonly #hadMount = new WeakMap<NodeState, boolean>();

  constructor(world: World, coverage: Coverage, doubts: Doubts) {
    this.#world = world;
    this.#coverage = coverage;
    this.#doubts = doubts;
    this.#unmet = owedByPods(world, (pod) => this.#unmetBy(pod).map((check) => ({ pod, check })));
  }

  take(event: Event): void {
    const { kind } = event;
    this.#noteMounts(event);
    if (kind === 'gap' || kind === 'observer') this.#noteOutage(event);
    else if (kind === 'cluster') this.#expect('tick', 'listed');
    else if (kind === 'listed' && event.uids.length > 0) this.#expect(event.of);
    else if (kind === 'audit' && event.verb === 'delete' && event.code < 300)
      this.#expect(event.resource === 'pods' ? 'pod' : 'namespace');
    else if (kind === 'log' && REFUSED_UNMOUNT.test(event.line)) this.#expect('busy');
    else if (kind === 'power' && !event.on) {
      for (const [key, { node, source }] of this.#outages)
        if (source && node?.name === event.node) this.#outages.delete(key);
    }
  }

  review(): void {
    const { now, starvation } = this.#world;
    for (const outage of this.#outages.values()) this.#doubtAcross(outage);
    // A run may have ended while the source was still being waited for.
    for (const source of this.#missingEverywhere())
      this.#doubts.allUndecided(`${observerOf(source)} sent nothing`, this.#expected.get(source));
    for (const { pod, check } of this.#unmet()) {
      const sinces = this.#unmetSince.get(pod) ?? new Map<CrossCheck, number>();
      const since = sinces.get(check) ?? now;
      this.#unmetSince.set(pod, sinces.set(check, since));
      const starved = Math.min(starvation.since(since, now), LONGEST_OBSERVER_DELAY);
      if (now - since < (check.allowed ?? API_LAG) + starved + this.#coverage.lagOf([pod.node!])) continue;
      sinces.set(check, Infinity);
      this.#missedAt.set(`${pod.node?.name}/${check.source}`, pod.firstSeenAt);
      const isElsewhere = check.isElsewhere ?? FROM_API.includes(check.source);
      const observer = observerOf(check.source, isElsewhere ? undefined : pod.node);
      this.#doubts.undecided({ pods: [pod] }, `${observer} missed ${podLabel(pod)}: ${check.evidence}`);
    }
  }

  /** When the last gap in any of these sources ended: Infinity while one is open, and -Infinity if there was none. */
  gapUntil(needs: Source[], subject: Subject): number {
    const observed = needs.flatMap((source) => this.#observedAt(source, subject));
    return Math.max(...observed.map(({ conditions }) => conditions.until('observer-blind')));
  }

  /** Why a finding that rests on these sources, and on all that the nodes' saw from `since` on, is not proved. */
  doubtAbout(needs: Source[], subject: Subject, since = Infinity): string | undefined {
    const fromNodes = needs.filter((source) => !FROM_API.includes(source));
    if (this.gapUntil(needs, subject) === Infinity || this.gapUntil(fromNodes, subject) >= since) return ACROSS_A_GAP;
    const source = needs.find((each) => this.#isSilent(each, subject));
    return source && `with nothing from ${observerOf(source)}`;
  }

  #observedAt(source: Source, subject: Subject): (World | NodeState)[] {
    if (FROM_API.includes(source)) return [this.#world];
    if (source !== 'audit') return nodesOf(subject);
    return [...this.#world.nodes.values()].filter(({ daemons }) => daemons.has('kube-apiserver'));
  }

  #isSilent(source: Source, subject: Subject): boolean {
    const { pods = [] } = subject;
    if (this.#missingEverywhere().includes(source)) return true;
    if (source === 'audit' && isAuditSilent(pods, this.#world)) return true;
    if (pods.some((pod) => this.#unmetBy(pod).some((check) => check.source === source))) return true;
    return this.#observedAt(source, subject).some((at) => 'daemons' in at && this.#isSilentOn(at, source));
  }

  #isSilentOn(node: NodeState, source: Source): boolean {
    const key = `${node.name}/${source}`;
    const heardAt = node.heardAt.get(source) ?? -Infinity;
    if (node.daemons.size === 0 && source === 'daemon') return true;
    if (this.#outages.has(key)) return true;
    if (!hasAgent(node)) return false;
    if (heardAt < (this.#missedAt.get(key) ?? -Infinity)) return true;
    if (source === 'mount' && this.#hadMount.get(node) === false) return false;
    return NEVER_SILENT.includes(source) && heardAt === -Infinity;
  }

  #noteMounts(event: Event): void {
    const { kind } = event;
    if (kind !== 'census' && kind !== 'busy' && !(kind === 'call' && hasMounted(event))) return;
    const node = this.#world.node(event.node);
    this.#hadMount.set(node, this.#hadMount.get(node) || kind !== 'census' || event.mounts.length > 0);
  }

  #unmetBy(pod: PodState): CrossCheck[] {
    const { record, node, blind } = pod;
    if (!record || !node) return [];
    // What a gap hid is in doubt already.
    const isChecked = !blind && this.#coverage.observes(node) && this.#coverage.isInScope({ pods: [pod] });
    const unmet = isChecked
      ? CROSS_CHECKS.filter((check) => !this.#coverage.lacks(check.source) && check.isUnmet(pod, node, this.#world))
      : [];
    const sinces = this.#unmetSince.get(pod);
    for (const check of sinces?.keys() ?? []) if (!unmet.includes(check)) sinces!.delete(check);
    return unmet;
  }

  #missingEverywhere(): Source[] {
    const { now, heardAt } = this.#world;
    const missing: Source[] = [];
    for (const [source, t] of this.#expected) if (!heardAt.has(source) && now - t >= FIRST_EVENT) missing.push(source);
    return missing;
  }

  #expect(...sources: Source[]): void {
    for (const source of sources) if (!this.#expected.has(source)) this.#expected.set(source, this.#world.now);
  }

  #noteOutage(event: EventOf<'gap' | 'observer'>): void {
    const outage: Outage =
      event.kind === 'gap'
        ? { ...event, source: undefined, node: event.source === 'api' ? undefined : this.#world.node(event.source) }
        : { ...event, node: this.#world.node(event.node), since: event.t, reason: event.reason ?? 'it cannot see' };
    const key = `${outage.node?.name}/${outage.source}`;
    const known = event.kind === 'gap' || !event.sees ? outage : this.#outages.get(key);
    if (known) this.#doubtAcross(known);
    if (event.kind === 'gap' ? event.open : !event.sees) this.#outages.set(key, this.#outages.get(key) ?? outage);
    else this.#outages.delete(key);
  }

  #doubtAcross({ node, source, since, reason }: Outage): void {
    const gap = `a gap in the record of ${source ? observerOf(source, node) : (node?.name ?? 'api')}: ${reason}`;
    for (const pod of this.#world.pods.values()) {
      if (this.#doubted.has(pod) || (node && pod.node !== node)) continue;
      // The API has nothing more to say of a pod that has gone, though its node may have.
      if ((pod.goneAt ?? Infinity) < since && (!node || holdingsOf(pod).length === 0)) continue;
      this.#doubted.add(pod);
      pod.blind ||= !source;
      if (!this.#coverage.isInScope({ pods: [pod] })) continue;
      this.#doubts.undecided({ pods: [pod] }, `${podLabel(pod)} was alive across ${gap}`);
    }
    if (!node || (source && !SHOW_VOLUMES.includes(source))) return;
    // Any volume that was in use anywhere may also have been on the node that was not seen.
    for (const volume of this.#world.volumes.values()) {
      if (this.#doubted.has(volume) || !wasInUseSince(volume, since)) continue;
      this.#doubted.add(volume);
      if (!this.#coverage.isInScope({ volumes: [volume] })) continue;
      this.#doubts.undecided({ volumes: [volume] }, `pv/${volume.name} was in use across ${gap}`);
    }
  }
}

/** A stage need not mount anything, but then its silence cannot be told from the observer's. */
const hasMounted = ({ method, code, effect }: EventOf<'call'>): boolean =>
  (method === 'NodeStageVolume' || method === 'NodePublishVolume') && (effect ?? code === 'OK');

const observerOf = (source: string, node?: NodeState): string =>
  `the ${source} observer${node ? ` of ${node.name}` : ''}`;

const wasInUseSince = ({ placements }: VolumeState, since: number): boolean =>
  [...placements.values()].some(
    ({ mounts, uses, attachedAt, unmountedAt = -Infinity }) =>
      mounts.size + uses.size > 0 || attachedAt !== undefined || unmountedAt >= since,
  );
