// A node's volumesAttached agrees with the driver, and a volume is attached for as long as a pod needs it and no longer.
// https://kubernetes.io/docs/reference/kubernetes-api/cluster-resources/node-v1/#NodeStatus
//
// The driver's word is the effect of its calls or, where those are not seen, the VolumeAttachment that its attacher writes.
import type { Event } from '../../history/events.ts';
import { ATTACH_RESYNC, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { callsMissedUntil } from '../world/drivers.ts';
import { isSingleNode, liveContainers, podLabel, podsNeeding } from '../world/queries.ts';
import type { Placement, VolumeState } from '../world/state.ts';
import { API_LAG } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { CACHE_LAG, REACTION } from './controller-check.ts';
import { staysForDetaches, staysForUncertainAttaches } from './harness-age.ts';
import { seconds, type Invariant, type Obligation, type Reporter } from './invariant.ts';
import { strandedAttachments } from './stranded-attachments.ts';
import { UncertainAttaches } from './uncertain-attaches.ts';

interface Word {
  attached: boolean;
  since: number;
  from: 'call' | 'attachment';
  /** When a detach was first asked for, if no attach has been done since. */
  detachAskedAt?: number;
}

type Words = WeakMap<Placement, Word>;

/** An ordinary detach waits for the node's next status, and is no open deadline until this has passed. */
const USUAL_DETACH = STATUS_PERIOD + REACTION;

export const attachmentTellsTruth: Invariant = {
  promise: 'What the API says is attached is attached, and stays so only while a pod needs it.',
  needs: ['node', 'volume', 'pod', 'attachment', 'call'],
  watch(world, report) {
    const words: Words = new WeakMap();
    const stranded = strandedAttachments(world);
    const attaches = new UncertainAttaches(world);
    return {
      judges: {
        volume: ({ placements }) => [...placements.values()].some((each) => words.has(each) && each.wasListed),
      },
      leastNotice: API_LAG,
      on: {
        call: (event) => hear(world, words, event, report),
        attachment: (event) => hear(world, words, event, report),
        daemon: (event) => attaches.noteDaemon(event),
        node: (event) => attaches.noteNode(event),
      },
      *obligations() {
        if (staysForDetaches(world)) yield* stranded();
        for (const volume of world.volumes.values()) {
          if (volume.goneAt !== undefined) continue;
          for (const placement of volume.placements.values()) {
            if (!placement.node.isGone)
              yield* owedFor(world, volume, placement, wordOn(world, words, volume, placement), attaches);
          }
        }
      },
    };
  },
};

function wordOn(world: World, words: Words, volume: VolumeState, placement: Placement): Word | undefined {
  const word = words.get(placement);
  const isStale = word?.from === 'call' && word.since <= callsMissedUntil(world, volume, placement.node, 'controller');
  return isStale ? undefined : word;
}

function hear(world: World, words: Words, event: Extract<Event, { kind: 'call' | 'attachment' }>, report: Reporter) {
  const isCall = event.kind === 'call';
  if (isCall && (event.stage !== 'end' || !event.method.startsWith('Controller'))) return;
  const names = isCall ? event : event.attachment;
  const volume = world.volumes.get(names.volume ?? '');
  if (!volume) return;
  const placement = world.placement(volume, world.node(names.node));
  const known = wordOn(world, words, volume, placement);
  if (isCall ? !(event.effect ?? event.code === 'OK') : known?.from === 'call') {
    if (known && !isCall && event.attachment.terminating) known.detachAskedAt ??= event.t;
    return;
  }
  const attached = isCall ? event.method === 'ControllerPublishVolume' : event.attachment.attached && !event.gone;
  const isAsked = isCall ? !attached : event.attachment.terminating;
  const detachAskedAt = attached && !isAsked ? undefined : (known?.detachAskedAt ?? (isAsked ? event.t : undefined));
  const since = known?.attached === attached ? known.since : event.t;
  words.set(placement, { attached, since, from: event.kind, detachAskedAt });
  if (!isCall || known?.attached === attached) return;

  volume.timeline.add(event.t, event.node, `the driver ${attached ? 'attached' : 'detached'} the volume`);
  const other = [...volume.placements.values()].find((each) => {
    const word = wordOn(world, words, volume, each);
    return each !== placement && word?.attached && word.from === 'call';
  });
  if (!attached || !other || !isSingleNode(volume)) return;
  report.violated({
    clause: 'attached-twice',
    subject: { volumes: [volume], nodes: [other.node, placement.node] },
    message: `the driver was asked to attach pv/${volume.name} to ${event.node} while it had it attached to ${other.node.name}`,
  });
}

function* owedFor(
  world: World,
  volume: VolumeState,
  placement: Placement,
  word: Word | undefined,
  attaches: UncertainAttaches,
): Iterable<Obligation> {
  const { node, attachedAt, abandonedAt, detached, mounts, uses, unmountedAt = -Infinity } = placement;
  // An attach that failed may have happened, so it must be undone too.
  const uncertain =
    word && attachedAt === undefined && abandonedAt !== undefined ? attaches.of(volume, placement) : undefined;
  const mayBeAttached = attachedAt !== undefined || word?.attached === true || uncertain !== undefined;
  if (!mayBeAttached && mounts.size === 0) return;
  const subject = { volumes: [volume], nodes: [node] };
  const clause = (name: string) => ({ key: `${volume.name}/${node.name}/${name}`, clause: name, subject });
  const pods = () => podsNeeding(world, volume, node);

  if (attachedAt !== undefined && word?.attached === false) {
    // The controller takes a volume off the list before it detaches it, and finds another's detach only by looking.
    const isRelisted = attachedAt > (word.detachAskedAt ?? Infinity);
    const isOwnDoing = isRelisted || attachedAt > word.since;
    yield {
      ...clause(isRelisted ? 'relisted-but-detached' : 'listed-but-detached'),
      since: Math.max(attachedAt, word.since),
      ...(isOwnDoing
        ? { allowed: word.from === 'call' ? CACHE_LAG : REACTION }
        : { allowed: ATTACH_RESYNC + REACTION, wait: 'move' }),
      message: () => `${node.name} listed pv/${volume.name} in volumesAttached while the driver had it detached`,
    };
  }

  if (!staysForDetaches(world)) return;

  if (detached && mounts.size > 0) {
    const user = pods().find(
      (pod) => pod.deletions.length === 0 && pod.firstSeenAt < detached.t && liveContainers(pod).length > 0,
    );
    if (user && world.now - detached.t > API_LAG && detached.unwantedFor === 0) {
      const message = () =>
        `${node.name} no longer listed pv/${volume.name} in volumesAttached, though ${podLabel(user)} ran on it`;
      yield { ...clause('unlisted-in-use'), since: detached.t, allowed: REACTION, wait: 'move', message };
    }
  }

  // A mount that stays is for `nothing-outlives-pod`.
  if (abandonedAt === undefined || mounts.size + uses.size > 0 || !mayBeAttached) return;
  const unusedAt = Math.max(abandonedAt, unmountedAt, attachedAt ?? -Infinity, word?.since ?? -Infinity);
  // While the controller may still be waiting for the attach, the deadline is open, though it has yet to run.
  const since = Math.max(unusedAt, uncertain?.detachableAt ?? -Infinity);
  const opensAt = uncertain && !staysForUncertainAttaches(world) ? Math.max(unusedAt, uncertain.firstEndsAt) : unusedAt;
  if (world.now - opensAt < USUAL_DETACH || pods().length > 0 || isDetaching(world, volume, placement)) return;
  const inUse = node.record?.inUse.includes(volume.record?.uniqueName ?? '')
    ? ', which still listed it in volumesInUse,'
    : '';
  yield {
    ...clause('left-attached'),
    since,
    allowed: USUAL_DETACH + ATTACH_RESYNC,
    wait: 'move',
    needs: ['node', 'volume', 'pod', 'attachment', 'call', 'mount'],
    message: () =>
      `pv/${volume.name} ${uncertain ? 'was perhaps' : 'was'} still attached to ${node.name}${inUse} ${seconds(world.now - unusedAt)} after its last use there`,
  };
}

/** From there on it is up to the driver. */
const isDetaching = ({ attachments }: World, { name }: VolumeState, { node }: Placement): boolean =>
  [...attachments.values()].some((each) => each.terminating && each.volume === name && each.node === node.name);
