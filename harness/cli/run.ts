import { UsageError } from '../errors.ts';
import { exitCodeOf } from '../judging/report/exit-code.ts';
import { attemptsAt } from '../live/session/attempt.ts';
import { selectScenarios } from '../input/catalogue.ts';
import { inShard, type RunFlags } from './flags.ts';
import { targetsOf } from './targets.ts';

export async function run(patterns: string[], flags: RunFlags): Promise<number> {
  const { slow = false, strict = false, repeat, shard, workers, jobs } = flags;
  const targets = targetsOf(flags);
  const all = await selectScenarios(patterns, { slow });
  const selected = inShard(all, shard);
  if (selected.length === 0)
    throw new UsageError(`Shard ${shard?.index} is empty, as only ${all.length} scenarios are selected`);
  const tooBig = selected.find(({ scenario }) => scenario.workers > (workers ?? Infinity))?.scenario;
  if (tooBig) throw new UsageError(`${tooBig.id} needs ${tooBig.workers} workers, and --workers is ${workers}`);

  const [{ live }, { runRelease }] = await Promise.all([
    import('./live.ts'),
    import('../live/modes/run/run-release.ts'),
  ]);
  return live(
    flags,
    async (session) => {
      for (const target of targets) {
        if (!session.signal.aborted) await runRelease(session, target, attemptsAt(selected, repeat), workers, jobs);
      }
    },
    ({ results }) => exitCodeOf(results, { strict }),
  );
}
