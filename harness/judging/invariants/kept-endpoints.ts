// A Ready pod stays an endpoint of its Service, and where slices say `serving` it stays until it has ended.
// Part of terminating-is-not-ready.
// https://kubernetes.io/docs/concepts/services-networking/endpoint-slices/#serving
import type { StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import type { Debt } from './controller-check.ts';
import { about, isUnfinished, label } from './stored-queries.ts';

/** The controller cuts an Endpoints object off here. */
const MOST_ADDRESSES = 1000;

/** Only a pod that was once listed is owed a place, as another may lack an address of the Service's family. */
export class KeptEndpoints {
  /** By Service and kind of list: the pods, and whether their list had the conditions. */
  readonly #members = new WeakMap<StoredObject, Record<string, Map<StoredObject, boolean>>>();

  note(world: World, list: StoredObject, service: StoredObject): void {
    const { kind, readyPods = [], unreadyPods = [], podsThatAre } = list.record;
    const byKind = this.#members.get(service) ?? {};
    const members = (byKind[kind] ??= new Map());
    this.#members.set(service, byKind);
    for (const pod of [...readyPods, ...unreadyPods].flatMap((uid) => world.stored.get(uid) ?? []))
      if (pod.record.pod) members.set(pod, podsThatAre !== undefined);
  }

  /** `lists` are all that the Service has. */
  *owed(world: World, service: StoredObject, lists: StoredObject[]): Iterable<Debt> {
    const { uid, selector, namesPorts } = service.record;
    for (const [kind, members] of Object.entries(this.#members.get(service) ?? {})) {
      for (const pod of members.keys()) if (!world.stored.get(pod.record.uid)) members.delete(pod);
      const own = lists.filter(({ record }) => record.kind === kind);
      if (!selector || own.length === 0 || service.subject.namespace?.terminatingAt !== undefined) continue;
      const ready = new Set(own.flatMap(({ record }) => record.readyPods ?? []));
      const unready = new Set(own.flatMap(({ record }) => record.unreadyPods ?? []));
      if (kind === 'Endpoints' && (namesPorts || members.size >= MOST_ADDRESSES)) continue;
      for (const [pod, hasConditions] of members) {
        const { terminating } = pod.record;
        if (ready.has(pod.record.uid) || (terminating && (!hasConditions || unready.has(pod.record.uid)))) continue;
        if (!isSelectedAndReady(pod, selector)) continue;
        yield {
          clause: terminating ? 'serving-dropped' : 'ready-dropped',
          uid: `${uid}/${kind}/${pod.record.uid}`,
          subject: about(world, pod, service, own[0]!),
          message: `${label(pod)} was ${terminating ? 'terminating and still Ready, and no' : 'Ready, and no ready'} endpoint of ${label(service)} in its ${kind}`,
        };
      }
    }
  }
}

/** The slices leave out a pod whose Node has gone. */
function isSelectedAndReady(pod: StoredObject, selector: Record<string, string>): boolean {
  const { ready, labels = {} } = pod.record.pod!;
  const isSelected = Object.entries(selector).every(([key, value]) => labels[key] === value);
  return isSelected && ready === true && isUnfinished(pod) && pod.subject.pods![0]!.node?.isGone !== true;
}
