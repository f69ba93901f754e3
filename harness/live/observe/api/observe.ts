import type { CoreV1Event } from '@kubernetes/client-node';
import { EnvironmentError } from '../../../errors.ts';
import type { EventOf, Untimed } from '../../../history/events.ts';
import type { ApiConnection } from '../../cluster/api.ts';
import { apiGap } from './gap.ts';
import { listAndWatch, WATCH_TIMING, type ApiObject } from './list-watch.ts';
import { toPodRecord } from './pod-record.ts';
import { toAttachmentRecord, toNamespaceRecord, toNodeRecord, toVolumeRecord, toWarning } from './records.ts';

type Kind = EventOf<'listed'>['of'];
type ObjectEvent = Extract<Untimed, { kind: Kind }>;

const TIMING = { ...WATCH_TIMING, longOutageMs: 5000, firstListMs: 60_000 };
/** Events have no watch cache and no bookmarks, so each renewal makes etcd replay its log. */
const EVENTS_TIMING = { renewMs: 120_000, frozenMs: 130_000 };

const RESOURCES: { kind: Kind; path: string; toEvent: (object: never) => ObjectEvent }[] = [
  { kind: 'node', path: '/api/v1/nodes', toEvent: (node) => ({ kind: 'node', record: toNodeRecord(node) }) },
  {
    kind: 'namespace',
    path: '/api/v1/namespaces',
    toEvent: (namespace) => ({ kind: 'namespace', namespace: toNamespaceRecord(namespace) }),
  },
  {
    kind: 'volume',
    path: '/api/v1/persistentvolumes',
    toEvent: (volume) => ({ kind: 'volume', volume: toVolumeRecord(volume) }),
  },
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
  timing?: typeof TIMING;
}

/** Watches until the signal. Resolves once every kind has been listed. */
export async function observeApi({ api, emit, now, signal, onFailure, timing = TIMING }: Options): Promise<void> {
  const gap = apiGap({ emit, now, signal, longOutageMs: timing.longOutageMs });

  // Past Events are of no use, so their list is only for a version to watch from.
  listAndWatch<CoreV1Event>({
    api,
    now,
    signal,
    timing: { ...timing, ...EVENTS_TIMING },
    path: '/api/v1/events',
    listQuery: 'limit=1',
    watchQuery: 'fieldSelector=type%3DWarning',
    onChange(event, gone) {
      if (!gone) emit(toWarning(event));
    },
    onList() {},
    onTrouble() {},
    onRecovery() {},
  }).catch(onFailure);

  const watch = ({ kind, path, toEvent }: (typeof RESOURCES)[number]) =>
    new Promise<void>((resolve, reject) => {
      const { onList, onChange } = tracker(kind, toEvent, emit);
      const giveUpAt = now() + timing.firstListMs;
      let isListed = false;
      listAndWatch({
        api,
        now,
        signal,
        timing,
        path,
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
      }).catch(onFailure);
    });
  await Promise.all(RESOURCES.map(watch));
}

/** Keyed by uid, so that an object made again under its old name is a deletion and a creation. */
function tracker(kind: Kind, toEvent: (object: never) => ObjectEvent, emit: (event: Untimed) => void) {
  const known = new Map<string, string>();
  const uidOf = (object: ApiObject) => object.metadata?.uid ?? '';

  function onChange(object: ApiObject, gone: boolean) {
    const text = JSON.stringify(toEvent(object as never));
    if (!gone && known.get(uidOf(object)) === text) return;
    if (gone) known.delete(uidOf(object));
    else known.set(uidOf(object), text);
    // Parsed back, so that the sink gets just what a reader of the history would: no keys that are undefined.
    emit({ ...(JSON.parse(text) as ObjectEvent), ...(gone && { gone }) });
  }

  function onList(objects: ApiObject[]) {
    const uids = new Set(objects.map(uidOf));
    for (const [uid, text] of known) {
      if (!uids.has(uid))
        emit({ ...(JSON.parse(text) as ObjectEvent), gone: true, ...(kind === 'pod' && { unseen: true }) });
    }
    known.clear();
    for (const object of objects) onChange(object, false);
    emit({ kind: 'listed', of: kind, uids: [...uids] });
  }

  return { onList, onChange };
}
