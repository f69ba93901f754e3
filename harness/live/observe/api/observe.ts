import { setMaxListeners } from 'node:events';
import { text as textOf } from 'node:stream/consumers';
import type { CoreV1Event, V1PersistentVolume } from '@kubernetes/client-node';
import { secretsInMountOptions } from '../../../agent/mount-options.ts';
import { EnvironmentError } from '../../../errors.ts';
import type { EventOf, Untimed } from '../../../history/events.ts';
import { OBJECT_KINDS, OPTIONAL_KINDS, type ObjectKind } from '../../../history/objects.ts';
import { LONGEST_API_OUTAGE } from '../../../judging/world/tolerances.ts';
import { Refusal, type ApiConnection } from '../../cluster/api.ts';
import { apiGap } from './gap.ts';
import { listAndWatch, WATCH_TIMING, type ApiObject } from './list-watch.ts';
import { toObjectRecord } from './object-record.ts';
import { toPodRecord } from './pod-record.ts';
import { toAttachmentRecord, toNamespaceRecord, toNodeRecord, toVolumeRecord, toWarning } from './records.ts';

type Kind = EventOf<'listed'>['of'];
type ObjectEvent = Extract<Untimed, { kind: Kind }>;

interface Resource {
  kind: Kind;
  only?: ObjectKind;
  path: string;
  toEvent: (object: never) => ObjectEvent;
  secretsIn?: (object: never) => string[];
}

const [FORBIDDEN, NOT_FOUND] = [403, 404];
const TIMING = { ...WATCH_TIMING, longOutageMs: LONGEST_API_OUTAGE, firstListMs: 60_000 };
/** An idle watch that is waited for must show that it is alive well before its silence is an outage. */
const AWAITED_TIMING = { ...TIMING, renewMs: 3000 };
/** Events have no watch cache and no bookmarks, so each renewal makes etcd replay its log. */
const EVENTS_TIMING = { renewMs: 120_000, frozenMs: 130_000 };

const VOLUMES: Resource = {
  kind: 'volume',
  path: '/api/v1/persistentvolumes',
  toEvent: (volume) => ({ kind: 'volume', volume: toVolumeRecord(volume) }),
  secretsIn: ({ spec }: V1PersistentVolume) => secretsInMountOptions(spec?.mountOptions),
};

const RESOURCES: Resource[] = [
  { kind: 'node', path: '/api/v1/nodes', toEvent: (node) => ({ kind: 'node', record: toNodeRecord(node) }) },
  {
    kind: 'namespace',
    path: '/api/v1/namespaces',
    toEvent: (namespace) => ({ kind: 'namespace', namespace: toNamespaceRecord(namespace) }),
  },
  VOLUMES,
  {
    kind: 'attachment',
    path: '/apis/storage.k8s.io/v1/volumeattachments',
    toEvent: (attachment) => ({ kind: 'attachment', attachment: toAttachmentRecord(attachment) }),
  },
  { kind: 'pod', path: '/api/v1/pods', toEvent: (pod) => ({ kind: 'pod', pod: toPodRecord(pod) }) },
];

interface Options {
  api: ApiConnection;
  emit: (event: Untimed) => void;
  now: () => number;
  signal: AbortSignal;
  onFailure: (error: unknown) => void;
  /** Values that an error may quote, and that must not be saved. */
  onSecrets?: (values: string[]) => void;
  /** For a caller that waits for the watches. See `apiGap`. */
  onWatermark?: (t: number) => void;
  timing?: typeof TIMING;
}

/** Watches until the signal. Resolves once every kind has been listed. */
export async function observeApi(options: Options): Promise<void> {
  const { api, emit, now, signal, onFailure, onWatermark, timing = onWatermark ? AWAITED_TIMING : TIMING } = options;
  // Each watch listens to it.
  setMaxListeners(0, signal);
  const gap = apiGap({ emit, now, signal, onWatermark, longOutageMs: timing.longOutageMs });

  // Past Events are of no use, so their list is only for a version to watch from.
  const watchWarnings = (volumesListed: Promise<void>) =>
    listAndWatch<CoreV1Event>({
      api,
      now,
      signal,
      timing: { ...timing, ...EVENTS_TIMING },
      path: '/api/v1/events',
      skipsList: true,
      keep: (event) => event,
      watchQuery: 'fieldSelector=type%3DWarning',
      onChange(event, gone) {
        // A FailedMount can quote a volume's mount options, so the secrets in those must be known first.
        if (!gone) volumesListed.then(() => emit(toWarning(event))).catch(onFailure);
      },
      onList() {},
      onTrouble() {},
      onRecovery() {},
    }).catch(onFailure);

  const watch = (resource: Resource) =>
    new Promise<void>((resolve, reject) => {
      const { path } = resource;
      const { keep, onList, onChange } = tracker(resource, options);
      const giveUpAt = now() + timing.firstListMs;
      let isListed = false;
      listAndWatch({
        api,
        now,
        signal,
        timing,
        path,
        keep,
        onChange,
        onList(objects) {
          onList(objects);
          isListed = true;
          resolve();
        },
        onTrouble(trouble) {
          if (isListed) gap.trouble(path, trouble);
          else if (now() > giveUpAt) reject(new EnvironmentError(`Cannot list ${path}: ${trouble.reason}`));
        },
        onRecovery: () => gap.recovery(path),
        onHeard: () => gap.heard(path),
      }).catch(onFailure);
    });
  const watchIfServed = async (kind: ObjectKind) => {
    const path = await pathOf(kind, api, AbortSignal.any([signal, AbortSignal.timeout(timing.frozenMs)]));
    const toEvent: Resource['toEvent'] = (object) => ({ kind: 'object', object: toObjectRecord(kind, object) });
    if (path) await watch({ kind: 'object', only: kind, path, toEvent });
  };
  const lists = RESOURCES.map(watch);
  void watchWarnings(lists[RESOURCES.indexOf(VOLUMES)]!);
  await Promise.all([...lists, ...(Object.keys(OBJECT_KINDS) as ObjectKind[]).map(watchIfServed)]);
}

/** An old release has some kinds only in beta, and a cluster may have a group turned off. Other trouble is the watch's. */
async function pathOf(kind: ObjectKind, api: ApiConnection, signal: AbortSignal): Promise<string | undefined> {
  const { group, versions, resource } = OBJECT_KINDS[kind];
  for (const version of versions) {
    const path = `${group ? `/apis/${group}` : '/api'}/${version}/${resource}`;
    const answer = await api
      .get(`${path}?limit=1`, signal)
      .then(textOf)
      .catch((error: unknown) => error);
    const code = answer instanceof Refusal ? answer.code : undefined;
    if (code === FORBIDDEN && OPTIONAL_KINDS.includes(kind)) return undefined;
    if (code !== NOT_FOUND) return path;
  }
  return undefined;
}

/** Keyed by uid, so that an object made again under its old name is a deletion and a creation. */
function tracker({ kind, only, toEvent, secretsIn }: Resource, { emit, onSecrets }: Options) {
  const known = new Map<string, string>();
  function keep(object: ApiObject) {
    if (secretsIn) onSecrets?.(secretsIn(object as never));
    return { uid: object.metadata?.uid ?? '', text: JSON.stringify(toEvent(object as never)) };
  }
  type Kept = ReturnType<typeof keep>;

  function take({ uid, text }: Kept, gone: boolean, version: number) {
    if (!gone && known.get(uid) === text) return;
    if (gone) known.delete(uid);
    else known.set(uid, text);
    // Parsed back, so that the sink gets just what a reader of the history would: no keys that are undefined.
    emit({ ...(JSON.parse(text) as ObjectEvent), ...(gone && { gone }), ...(version > 0 && { version }) });
  }

  function onList(objects: Kept[]) {
    const uids = new Set(objects.map(({ uid }) => uid));
    for (const [uid, text] of known) {
      if (!uids.has(uid))
        emit({ ...(JSON.parse(text) as ObjectEvent), gone: true, ...(kind === 'pod' && { unseen: true }) });
    }
    known.clear();
    // A list is not in the order of its objects' versions.
    for (const object of objects) take(object, false, 0);
    emit({ kind: 'listed', of: kind, ...(only && { only }), uids: [...uids] });
  }

  const onChange = (object: ApiObject, gone: boolean) =>
    take(keep(object), gone, Number(object.metadata?.resourceVersion));
  return { keep, onList, onChange };
}
