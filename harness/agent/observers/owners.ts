// What the node says only while a container runs: the pod of each container, sandbox and network namespace, and the
// container of each overlay and of each path that does not name one. An owner is kept while each look asks for it.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { State } from '../state.ts';
import type { Bundle } from './bundle.ts';

export type OwnersState = State<[string, string][]>;
export type Owners = ReturnType<typeof trackOwners>;

export function trackOwners(state: OwnersState) {
  const owners = new Map(state.load());
  /** The pods that have had a RunPodSandbox under way since the last look, and whether they still do. */
  const starting = new Map<string, boolean>();
  /** The same for that call or CreateContainer. */
  const creating = new Map<string, boolean>();
  let asked = new Set<string>();
  let earlier: Set<string> | undefined;
  let earlierFiles: Set<string> | undefined;

  function of(id: string): string | undefined {
    asked.add(id);
    return owners.get(id);
  }

  return {
    of,
    /** A sandbox whose network is still being set up, or never was, has no bundle to say whose it is. */
    orStarter(id: string): string | undefined {
      const [starter] = starting.size === 1 ? starting.keys() : [];
      if (starter && earlier && !earlier.has(id) && !owners.has(id)) owners.set(id, starter);
      return of(id);
    },
    /** What this look has asked for so far is not new to `orStarter` in the next. */
    markAskedAsOld: () => void (earlier = new Set(asked)),
    /** A call that fails gives no id, so what it has made is known only by when it came. */
    adoptNew(ids: string[]) {
      const [creator] = creating.size === 1 ? creating.keys() : [];
      for (const id of ids) if (creator && earlierFiles?.has(id) === false && !owners.has(id)) owners.set(id, creator);
      earlierFiles = new Set(ids);
    },
    isStarting: (pod: string): boolean => starting.has(pod),
    owned: (): Iterable<string> => owners.keys(),
    set: (id: string, owner: string) => void owners.set(id, owner),
    /** Gives whether it had an owner. */
    forget: (id: string): boolean => owners.delete(id),

    beginLook: () => void (asked = new Set()),
    endLook() {
      for (const id of owners.keys()) if (!asked.has(id)) owners.delete(id);
      for (const calls of [starting, creating])
        for (const [pod, isUnderWay] of calls) if (!isUnderWay) calls.delete(pod);
      state.save([...owners]);
    },

    noteBundle(id: string, { pod, name, netns, paths }: Bundle) {
      owners.set(shortId(id), pod);
      if (netns) owners.set(netns, pod);
      // A container shares some of its sandbox's.
      for (const path of paths) if (name === undefined || !owners.has(path)) owners.set(path, shortId(id));
    },
    noteCall({ method, stage, pod, container }: Extract<NodeReport, { kind: 'call' }>) {
      if ((method === 'RunPodSandbox' || method === 'CreateContainer') && pod) creating.set(pod, stage !== 'end');
      if (method === 'RunPodSandbox' && pod) starting.set(pod, stage !== 'end');
      if (method === 'CreateContainer' && pod && container) owners.set(container, pod);
    },
  };
}
