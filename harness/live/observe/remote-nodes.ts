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
  followed?: string;
  /** Since when it has been Ready with an agent's pod. */
  dueSince?: number;
}

export class RemoteNodes {
  readonly #existing: Pick<Existing, 'agents' | 'link' | 'nodes'>;
  readonly #newLane: () => Lane;
  readonly #options: RemoteOptions;
  readonly #places = new Map<string, Place>();
  /** The agents' pods, by node. One can come before its Node does, and outlast it. */
  readonly #pods = new Map<string, PodRecord>();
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
    } else if (event.kind === 'pod' && this.#isAgent(event.pod)) {
      const { node = '', uid, deletionGrace } = event.pod;
      if (!event.gone && deletionGrace === undefined) this.#pods.set(node, event.pod);
      else if (this.#pods.get(node)?.uid === uid) this.#pods.delete(node);
    }
  }

  /** Resolves once each agent that runs has sent a census, or has had its time. */
  async start(signal: AbortSignal): Promise<void> {
    const { clock, isEnding } = this.#options;
    this.#isFollowing = true;
    const running = [...this.#places].flatMap(([name, { node, isReady }]) =>
      isReady && runs(this.#pods.get(name)) ? node : [],
    );
    const until = clock.now() + FIRST_CENSUS_MS;
    while (running.some((node) => !node.isObserved) && clock.now() < until && !isEnding())
      await sleep(LOOK_MS, undefined, { signal });
    if (!running.some((node) => node.isObserved))
      throw new EnvironmentError(`No agent could be read. ${running[0]?.trouble ?? 'None is running'}`);
    for (const { name } of this.#existing.nodes) {
      const place = this.#places.get(name);
      if (place?.isReady) place.node.missed(whyUnheard(place.node, this.#pods.get(name)));
    }
  }

  poll(): void {
    const { clock, timing = REMOTE_TIMING } = this.#options;
    if (!this.#isFollowing) return;
    for (const [name, place] of this.#places) {
      const { node, isReady } = place;
      const pod = this.#pods.get(name);
      if (pod && runs(pod) && place.followed !== pod.uid) {
        place.followed = pod.uid;
        node.follow(this.#existing.link(pod.name));
      }
      node.poll();
      // A DaemonSet that keeps replacing a failed pod does not start the wait afresh.
      place.dueSince = isReady ? (place.dueSince ?? (pod && clock.now())) : undefined;
      if (clock.now() - (place.dueSince ?? Infinity) > timing.patienceMs) node.missed(whyUnheard(node, pod));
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

const runs = (pod: PodRecord | undefined): boolean => pod?.containers[0]?.state === 'running';

const whyUnheard = (node: RemoteNode, pod: PodRecord | undefined): string =>
  node.trouble ?? `its agent has not started${pod?.containers[0]?.reason ? ` (${pod.containers[0].reason})` : ''}`;
