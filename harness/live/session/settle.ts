import type { Progress } from '../../judging/report/progress.ts';
import { LONG_PATIENCE } from '../scenario/running-script.ts';
import type { ObservedCluster } from '../scenario/observed-cluster.ts';

/** Long enough for a suspension that is about to end, such as that of a node that has just come back. */
const SUSPENDED_PATIENCE = 60_000;

/** Waits until every deadline is met or missed. One that stays suspended never will be, and is left undecided. */
export async function settle(
  { recorder, recording, waits }: ObservedCluster,
  signal: AbortSignal,
  onWait: (open: number) => void,
): Promise<void> {
  await recording.caughtUp();
  const began = recorder.world.now;
  const settled = () => {
    const open = recorder.judge.open();
    onWait(open.length);
    return open.every(({ suspended }) => suspended && recorder.world.now > began + SUSPENDED_PATIENCE);
  };
  await waits.until(settled, LONG_PATIENCE, signal);
}

/** Counts the open deadlines on the status line, and gives up if observing fails. */
export function settleWithStatus(observed: ObservedCluster, signal: AbortSignal, progress: Progress): Promise<void> {
  return settle(observed, AbortSignal.any([signal, observed.broken]), (open) =>
    progress.status(`Waiting for ${open} open deadlines`),
  );
}
