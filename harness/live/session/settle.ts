import type { Progress } from '../../judging/report/progress.ts';
import { LONG_PATIENCE } from '../scenario/script/running-script.ts';
import type { ObservedCluster } from '../scenario/script/observed-cluster.ts';

/** Long enough for a suspension that is about to end, such as that of a node that has just come back. */
const SUSPENDED_PATIENCE = 60_000;

/** Waits until every deadline is met or missed. One that stays suspended never will be, and is left undecided. */
export async function settle(
  { recorder, recording, waits, broken }: ObservedCluster,
  signal: AbortSignal,
  progress?: Pick<Progress, 'status'>,
): Promise<void> {
  await recording.caughtUp();
  const began = recorder.world.now;
  const settled = () => {
    const open = recorder.judge.open();
    progress?.status(`Waiting for ${open.length} open deadlines`);
    return open.every(({ suspended }) => suspended && recorder.world.now > began + SUSPENDED_PATIENCE);
  };
  await waits.until(settled, LONG_PATIENCE, AbortSignal.any([signal, broken]));
}
