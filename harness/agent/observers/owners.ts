// What the node says only while a container runs: the pod of each container, sandbox and network namespace, and the
// container of each overlay and of each path that does not name one. An owner is kept while each look asks for it.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { State } from '../state.ts';
import type { Bundle } from './bundle.ts';
import { newcomers } from './newcomers.ts';

export type OwnersState = State<[string, string][]>;
export type Owners = ReturnType<typeof trackOwners>;

export function trackOwners(state: OwnersState) {
  const owners = new Map(state.load());
  /** What a RunPodSandbox makes, and what either that or a CreateContainer does. */
  const [starting, creating] = [newcomers(), newcomers()];
  let asked = new Set<string>();

  function of(id: string): string | undefined {
    asked.add(id);
    return owners.get(id);
  }

  function adopt(id: string, maker: string | undefined) {
    if (maker && !owners.has(id)) owners.set(id, maker);
  }

  return {
    of,
    /** Without asking for it to be kept. */
    peek: (id: string): string | undefined => owners.get(id),
    /** A sandbox whose network is still being set up, or never was, has no bundle to say whose it is. */
    orStarter(id: string): string | undefined {
      adopt(id, starting.makerOf(id));
      return of(id);
    },
    /** What this look has asked for so far is not new to `orStarter` in the next. */
    markAskedAsOld: () => starting.markAsOld(asked),
    /** A call that fails gives no id, so what it has made is known only by when it came. */
    adoptNew(ids: string[]) {
      for (const id of ids) adopt(id, creating.makerOf(id));
      creating.markAsOld(ids);
    },
    isStarting: (pod: string): boolean => starting.hasCall(pod),
    owned: (): Iterable<string> => owners.keys(),
    set: (id: string, owner: string) => void owners.set(id, owner),
    /** Gives whether it had an owner. */
    forget: (id: string): boolean => owners.delete(id),

    beginLook: () => void (asked = new Set()),
    endLook() {
      for (const id of owners.keys()) if (!asked.has(id)) owners.delete(id);
      starting.endLook();
      creating.endLook();
      state.save([...owners]);
    },

    noteBundle(id: string, { pod, name, netns, paths }: Bundle) {
      owners.set(shortId(id), pod);
      if (netns) owners.set(netns, pod);
      // A container shares some of its sandbox's.
      for (const path of paths) if (name === undefined || !owners.has(path)) owners.set(path, shortId(id));
    },
    noteCall({ method, stage, pod, container }: Extract<NodeReport, { kind: 'call' }>) {
      if ((method === 'RunPodSandbox' || method === 'CreateContainer') && pod) creating.noteCall(pod, stage !== 'end');
      if (method === 'RunPodSandbox' && pod) starting.noteCall(pod, stage !== 'end');
      if (method === 'CreateContainer' && pod && container) owners.set(container, pod);
    },
  };
}
