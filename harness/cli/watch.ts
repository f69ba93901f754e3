import { UsageError } from '../errors.ts';
import { checkCommand } from '../live/modes/watch/command.ts';
import { watchRelease } from '../live/modes/watch/watch-release.ts';
import { providerOfExisting } from './existing.ts';
import type { ClusterFlags, ExistingFlags, JudgingFlags } from './flags.ts';
import { live } from './live.ts';
import { providerOf, targetsOf } from './targets.ts';

/** With several releases, the command runs once on each. */
export async function watch(command: string[], flags: JudgingFlags & ClusterFlags & ExistingFlags): Promise<number> {
  // Otherwise a flag that was meant for the command has been taken as ours.
  if (command.length > 0 && process.argv.slice(-command.length).some((word, index) => word !== command[index]))
    throw new UsageError('Put the flags first, then --, then the command: kube-teardown watch --strict -- make test');
  if (command.length > 0) checkCommand(command);
  else if (flags.kubeconfig === undefined) throw new UsageError("missing required argument 'command'");
  const existing = providerOfExisting(flags, command.length > 0);
  const providers = existing ? [existing] : targetsOf(flags, { services: true }).map(providerOf);
  const program = [process.execPath, ...process.execArgv, process.argv[1]!];

  return live(flags, async (session) => {
    for (const [index, provider] of providers.entries())
      await watchRelease(session, provider, {
        run: `watch-${index + 1}`,
        command,
        durationMs: flags.duration,
        workers: flags.workers,
        program,
      });
  });
}
