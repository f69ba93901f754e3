// The agents of a cluster that exists, which come and go with its nodes. The watch of pods says where they are.
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvironmentError } from '../../errors.ts';
import type { Untimed } from '../../history/events.ts';
import type { PodRecord } from '../../history/records.ts';
import type { Existing } from '../cluster/types.ts';
import type { Lane } from './merge.ts';
import { REMOTE_TIMING, RemoteNode, type RemoteOptions } from './remote-node.ts';

const FIRST_CENSUS_MS = 45_000;
const LOOK_MS = 100;

interface Place {
  node: RemoteNode;
  isReady?: boolean;
  /** The agent's pod, and whether it has been seen to run. */
  pod?: PodRecord;
  runs?: boolean;
  followed?: string;
  /** Since when it has been Ready with an agent's pod. */
  dueSince?: number;
}

export class RemoteNodes {
  readonly #existing: Pick<Existing, 'agents' | 'link' | 'nodes'>;
  readonly #newLane: () => Lane;
  readonly #options: RemoteOptions;
  readonly #places = new Map<string, Place>();
  /** Those of nodes that have left, for the next to join. */
  readonly #spareLanes: Lane[] = [];
  readonly #lanes = new WeakMap<RemoteNode, Lane>();
  #isFollowing = false;

  constructor(existing: Pick<Existing, 'agents' | 'link' | 'nodes'>, newLane: () => Lane, options: RemoteOptions) {
    this.#existing = existing;
    this.#newLane = newLane;
    this.#options = options;
  }

  get watermark(): number {
    let least = Infinity;
    for (const { node } of this.#places.values()) least = Math.min(least, node.watermark);
    return least;
  }

  /** Takes the API's events as they arrive, since the merge may be waiting for the very node that they tell of. */
  take(event: Untimed): void {
    if (event.kind === 'node') {
      const place = this.#place(event.record.name);
      place.isReady = event.record.ready;
      if (!event.gone) return;
      place.node.left();
      this.#places.delete(event.record.name);
      this.#spareLanes.push(this.#lanes.get(place.node)!);
    } else if (event.kind === 'pod' && this.#isAgent(event.pod) && event.pod.deletionGrace === undefined) {
      if (event.gone || event.pod.node === undefined) return;
      const runs = event.pod.containers[0]?.state === 'running';
      Object.assign(this.#place(event.pod.node), { pod: event.pod, runs });
    }
  }

  /** Resolves once each agent that runs has sent a census, or has had its time. */
  async start(signal: AbortSignal): Promise<void> {
    this.#isFollowing = true;
    const running = [...this.#places.values()].filter(({ runs, isReady }) => runs && isReady).map(({ node }) => node);
    const until = this.#options.clock.now() + FIRST_CENSUS_MS;
    while (running.some((node) => !node.isObserved) && this.#options.clock.now() < until)
      await sleep(LOOK_MS, undefined, { signal });
    if (!running.some((node) => node.isObserved))
      throw new EnvironmentError(`No agent could be read. ${running[0]?.trouble ?? 'None is running'}`);
    for (const { name } of this.#existing.nodes) {
      const place = this.#places.get(name);
      if (place?.isReady) place.node.missed(whyUnheard(place));
    }
  }

  poll(): void {
    const { clock, timing = REMOTE_TIMING } = this.#options;
    if (!this.#isFollowing) return;
    for (const place of this.#places.values()) {
      const { node, pod, runs, isReady } = place;
      if (pod && runs && place.followed !== pod.uid) {
        place.followed = pod.uid;
        node.follow(this.#existing.link(pod.name));
      }
      node.poll();
      place.dueSince = pod && isReady ? (place.dueSince ?? clock.now()) : undefined;
      if (clock.now() - (place.dueSince ?? Infinity) > timing.patienceMs) node.missed(whyUnheard(place));
    }
  }

  close(): void {
    this.#isFollowing = false;
    for (const { node } of this.#places.values()) node.stop();
  }

  #isAgent({ namespace, owner }: PodRecord): boolean {
    const { agents } = this.#existing;
    return namespace === agents.namespace && owner?.kind === 'DaemonSet' && owner.name === agents.name;
  }

  #place(name: string): Place {
    const known = this.#places.get(name);
    if (known) return known;
    const isDrained = this.#spareLanes[0]?.waiting() === 0;
    const lane = isDrained ? this.#spareLanes.shift()! : this.#newLane();
    const place = { node: new RemoteNode(name, lane, this.#options) };
    this.#lanes.set(place.node, lane);
    this.#places.set(name, place);
    return place;
  }
}

const whyUnheard = ({ node, pod }: Place): string =>
  node.trouble ?? `its agent has not started${pod?.containers[0]?.reason ? ` (${pod.containers[0].reason})` : ''}`;
