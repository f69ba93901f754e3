import { UsageError } from '../errors.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { checkCommand } from '../live/modes/watch/command.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { targetsOf } from './targets.ts';

/** With several releases, the command runs once on each. */
export async function watch(command: string[], flags: JudgingFlags & ClusterFlags): Promise<number> {
  const { strict = false, workers } = flags;
  // Otherwise a flag that was meant for the command has been taken as ours.
  if (process.argv.slice(-command.length).some((word, index) => word !== command[index]))
    throw new UsageError('Put the flags first, then --, then the command: kube-teardown watch --strict -- make test');
  checkCommand(command);
  const targets = targetsOf(flags);

  const [{ live }, { watchRelease }] = await Promise.all([
    import('./live.ts'),
    import('../live/modes/watch/watch-release.ts'),
  ]);
  return live(
    flags,
    async (session) => {
      for (const [index, target] of targets.entries()) {
        if (!session.signal.aborted)
          await watchRelease(session, target, { run: `watch-${index + 1}`, command, workers });
      }
    },
    ({ results }) => exitCodeOf(results, { strict }),
  );
}
