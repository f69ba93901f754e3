import { UsageError } from '../errors.ts';
import { runRelease } from '../live/modes/run/run-release.ts';
import { selectScenarios } from '../input/catalogue.ts';
import { inShard, type RunFlags } from './flags.ts';
import { live } from './live.ts';
import { providerOf, targetsOf } from './targets.ts';

export async function run(patterns: string[], flags: RunFlags): Promise<number> {
  const { slow = false, shard, workers } = flags;
  const targets = targetsOf(flags);
  const all = await selectScenarios(patterns, { slow });
  const selected = inShard(all, shard);
  if (selected.length === 0)
    throw new UsageError(`Shard ${shard?.index} is empty, as only ${all.length} scenarios are selected`);
  const tooBig = selected.find(({ scenario }) => scenario.workers > (workers ?? Infinity))?.scenario;
  if (tooBig) throw new UsageError(`${tooBig.id} needs ${tooBig.workers} workers, and --workers is ${workers}`);

  return live(flags, async (session) => {
    for (const target of targets) await runRelease(session, providerOf(target), selected, flags);
  });
}
