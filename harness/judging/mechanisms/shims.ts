// What a runtime gets wrong about its shims.
import { isConmonLink } from '../kubernetes/runtime.ts';
import { NODE_LAG } from '../world/tolerances.ts';
import type { Mechanism } from './mechanism.ts';

export const SHIMS: Mechanism[] = [
  {
    id: 'conmon-leaves-link',
    shownBy: ['nothing-outlives-pod'],
    sees: ({ clause, subject: { holding } }) => clause === 'file' && isConmonLink(holding!.id),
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
];
