import { UsageError } from '../errors.ts';
import { checkCommand } from '../live/modes/watch/command.ts';
import { watchRelease } from '../live/modes/watch/watch-release.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { live } from './live.ts';
import { providerOf, targetsOf } from './targets.ts';

/** With several releases, the command runs once on each. */
export async function watch(command: string[], flags: JudgingFlags & ClusterFlags): Promise<number> {
  // Otherwise a flag that was meant for the command has been taken as ours.
  if (process.argv.slice(-command.length).some((word, index) => word !== command[index]))
    throw new UsageError('Put the flags first, then --, then the command: kube-teardown watch --strict -- make test');
  checkCommand(command);
  const targets = targetsOf(flags, { services: true });
  const program = [process.execPath, ...process.execArgv, process.argv[1]!];

  return live(flags, async (session) => {
    for (const [index, target] of targets.entries())
      await watchRelease(session, providerOf(target), {
        run: `watch-${index + 1}`,
        command,
        workers: flags.workers,
        program,
      });
  });
}
