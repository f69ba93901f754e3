// What a runtime gets wrong about its shims.
import { CRI_O_LOST_CODE, isConmonLink } from '../kubernetes/runtime.ts';
import { NODE_LAG } from '../world/tolerances.ts';
import type { Mechanism } from './mechanism.ts';

export const SHIMS: Mechanism[] = [
  {
    // Such a conmon never removes its link, so a pod that left one for only some of its containers shows something else.
    id: 'conmon-leaves-link',
    shownBy: ['nothing-outlives-pod'],
    sees({ clause, subject: { pods: [pod] = [], nodes: [node] = [], holding } }) {
      if (clause !== 'file' || !isConmonLink(holding!.id)) return false;
      const links = [...node!.holdings.values()].filter((each) => each.pod === pod!.uid && isConmonLink(each.id));
      // A reboot empties /run.
      return pod!.containers.every(
        ({ id, startedAt }) => startedAt < node!.bootedAt || links.some((link) => link.id.includes(`/${id}`)),
      );
    },
  },
  {
    // Only the delete of the sandbox's task asks the shim to exit, and it refuses while it has another container.
    id: 'sandbox-exit-leaks-shim',
    shownBy: ['nothing-outlives-pod'],
    sees({ clause, subject: { pods: [pod] = [], holding } }) {
      const sandbox =
        clause === 'shim' ? pod!.containers.find(({ id, name }) => id === holding!.id && !name) : undefined;
      if (sandbox?.diedAt === undefined || sandbox.sandboxStoppedAt !== undefined) return false;
      return pod!.containers.some(
        ({ name, startedAt, diedAt = Infinity }) =>
          name !== undefined && startedAt <= sandbox.diedAt! && diedAt >= sandbox.diedAt! - NODE_LAG,
      );
    },
  },
  {
    // A containerd that starts takes a task with no process for a leaked shim's, and deletes it with its exit code.
    id: 'restart-discards-exit',
    shownBy: ['runtime-follows-cri'],
    sees: ({ clause, subject: { container } }) =>
      clause === 'exit-lost' && container!.node.conditions.until('runtime-down') >= (container!.diedAt ?? Infinity),
  },
  {
    // When `runc state` fails, CRI-O looks once for conmon's exit file. A run that was too brief to be seen is the pod's latest.
    id: 'late-conmon-loses-exit',
    shownBy: ['runtime-follows-cri'],
    sees({ clause, subject: { pods: [pod] = [], container } }, { runtime }) {
      if (clause !== 'exit-untrue' || runtime.name !== 'cri-o') return false;
      const { runs } = pod!.progress;
      const exits = container ? runs.get(container.id)!.exits : [...runs.values()].flatMap((run) => run.exits);
      return exits.toSorted((a, b) => a.t - b.t).at(-1)?.exitCode === CRI_O_LOST_CODE;
    },
  },
];
