import type { NodeReport } from '../../history/events.ts';
import { namesIn } from './files.ts';
import { idIn } from './runtime-files.ts';

/** The cgroups that removed containers and sandboxes have left in their pod's. That is listed only after a removal. */
export function removedCgroups() {
  /** The pod of each. */
  let removed = new Map<string, string>();
  return {
    noteCall({ method, effect, pod, container }: Extract<NodeReport, { kind: 'call' }>) {
      if (method.startsWith('Remove') && effect && pod && container) removed.set(container, pod);
    },
    among(cgroups: { pod: string; folder: string }[]): { name: string; pod: string }[] {
      const pods = new Set(removed.values());
      const left = cgroups
        .filter(({ pod }) => pods.has(pod))
        .flatMap(({ pod, folder }) => namesIn(folder).map((name) => ({ name, pod, id: idIn(name) ?? '' })))
        .filter(({ id }) => removed.has(id));
      removed = new Map(left.map(({ id, pod }) => [id, pod]));
      return left;
    },
  };
}
