import type { Progress } from '../../judging/report/progress.ts';
import { counted, duration } from '../../judging/report/wording.ts';
import { SECOND } from '../../judging/kubernetes/timers.ts';
import { LONG_PATIENCE } from '../scenario/script/running-script.ts';
import type { ObservedCluster } from '../scenario/script/observed-cluster.ts';

/** Long enough for a suspension that is about to end, such as that of a node that has just come back. */
const SUSPENDED_PATIENCE = 60_000;
/** A shorter wait needs no explaining. */
const EXPLAINED_AFTER = 15 * SECOND;
const MOST_SHOWN = 3;

/**
 * Waits until every deadline is met or missed. One that stays suspended never will be, and is left undecided. One that
 * each failed retry puts off, as with an unmount, may take all the time that there is.
 */
export async function settle(
  { recorder, recording, waits, broken }: ObservedCluster,
  signal: AbortSignal,
  progress?: Pick<Progress, 'status' | 'note'>,
): Promise<void> {
  await recording.caughtUp();
  const began = recorder.world.now;
  let isExplained = false;
  const settled = () => {
    const open = recorder.judge.open();
    const waited = recorder.world.now - began;
    if (open.every(({ suspended }) => suspended && waited > SUSPENDED_PATIENCE)) return true;
    const left = duration(Math.max(LONG_PATIENCE - waited, 0) / SECOND);
    const status = `Waiting for ${counted(open.length, 'open deadline')}, for at most ${left} more`;
    progress?.status(status);
    if (!isExplained && waited >= EXPLAINED_AFTER) {
      isExplained = true;
      progress?.note(explanation(status, open));
    }
    return false;
  };
  await waits.until(settled, LONG_PATIENCE, AbortSignal.any([signal, broken]));
  progress?.status('');
}

const explanation = (status: string, open: { invariant: string; reason: string }[]): string =>
  [
    `${status}:`,
    ...open.slice(0, MOST_SHOWN).map(({ invariant, reason }) => `  ${invariant}: ${reason}`),
    ...(open.length > MOST_SHOWN ? [`  and ${open.length - MOST_SHOWN} more`] : []),
    'A deadline starts afresh while something holds Kubernetes up, such as an unmount that keeps failing.',
    'Press Ctrl-C once to stop with the results so far. What is still open is then left undecided.',
  ].join('\n');
