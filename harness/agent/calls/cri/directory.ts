import { mapAt, repeated, stringAt } from '../grpc/protobuf.ts';
import type { Pod } from '../rules.ts';

/** The kubelet still asks about a container for a while after its removal. */
const REMEMBER_MS = 60_000;

export const POD_UID_LABEL = 'io.kubernetes.pod.uid';

const ITEMS = 1;
const ITEM_ID = [1];
const SANDBOX_METADATA = 2;
const CONTAINER_LABELS = 8;

export type Kind = 'sandbox' | 'container';

/**
 * Whose each sandbox and container is. The kubelet lists them all every second; the latest lists are kept unread,
 * and read only for an id that is not known, or once a minute to forget what no longer exists.
 */
export class Directory {
  readonly #known = new Map<string, { kind: Kind; pod: Pod; seenAt: number }>();
  readonly #unread = new Map<Kind, Buffer>();
  readonly #sweptAt = { sandbox: 0, container: 0 };
  readonly #now: () => number;

  constructor(now = () => performance.now()) {
    this.#now = now;
  }

  add(kind: Kind, id: string, pod: Pod | undefined): void {
    if (pod) this.#known.set(id, { kind, pod, seenAt: this.#now() });
  }

  podOf(id: string): Pod | undefined {
    return this.#find(() => this.#known.get(id)?.pod);
  }

  podWithUid(uid: string): Pod | undefined {
    return this.#find(() => [...this.#known.values()].find(({ pod }) => pod.uid === uid)?.pod);
  }

  /** Takes the response to a list with no filter. */
  listed(kind: Kind, response: Buffer): void {
    this.#unread.set(kind, response);
    const now = this.#now();
    if (now - this.#sweptAt[kind] < REMEMBER_MS) return;
    this.#read();
    // What was not seen since the sweep before this one has been missing for at least a whole period.
    for (const [id, entry] of this.#known) {
      if (entry.kind === kind && entry.seenAt < this.#sweptAt[kind]) this.#known.delete(id);
    }
    this.#sweptAt[kind] = now;
  }

  #find(look: () => Pod | undefined): Pod | undefined {
    const pod = look();
    if (pod) return pod;
    this.#read();
    return look();
  }

  #read(): void {
    const lists = [...this.#unread];
    this.#unread.clear();
    for (const [kind, response] of lists) {
      for (const item of repeated(response, ITEMS)) {
        const pod = kind === 'sandbox' ? podInMetadata(item, [SANDBOX_METADATA]) : podInLabels(item);
        this.add(kind, stringAt(item, ITEM_ID), pod);
      }
    }
  }
}

/** Reads the PodSandboxMetadata at a path. */
export function podInMetadata(message: Buffer, path: number[]): Pod | undefined {
  const [name, uid, namespace] = [1, 2, 3].map((number) => stringAt(message, [...path, number]));
  return uid ? { uid, namespace, name } : undefined;
}

function podInLabels(container: Buffer): Pod | undefined {
  const labels = mapAt(container, CONTAINER_LABELS);
  const uid = labels.get(POD_UID_LABEL);
  if (!uid) return undefined;
  return { uid, namespace: labels.get('io.kubernetes.pod.namespace'), name: labels.get('io.kubernetes.pod.name') };
}
