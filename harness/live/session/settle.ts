import type { Progress } from '../../judging/report/progress.ts';
import { LONG_PATIENCE } from '../scenario/running-script.ts';
import type { Stage } from './observed-cluster.ts';

/** Long enough for a suspension that is about to end, such as that of a node that has just come back. */
const SUSPENDED_PATIENCE = 60_000;

/** Waits until every deadline is met or missed. One that stays suspended never will be, and is left undecided. */
export async function settle(
  { journal, recording, waits }: Stage,
  signal: AbortSignal,
  onWait: (open: number) => void,
): Promise<void> {
  await recording.caughtUp();
  const began = journal.world.now;
  const settled = () => {
    const open = journal.judge.open();
    onWait(open.length);
    return open.every(({ suspended }) => suspended && journal.world.now > began + SUSPENDED_PATIENCE);
  };
  await waits.until(settled, LONG_PATIENCE, signal);
}

/** Counts the open deadlines on the status line, and gives up if the stage breaks. */
export function settleWithStatus(stage: Stage, signal: AbortSignal, progress: Progress): Promise<void> {
  return settle(stage, AbortSignal.any([signal, stage.broken]), (open) =>
    progress.status(`Waiting for ${open} open deadlines`),
  );
}
