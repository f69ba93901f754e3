// When to read the mount table. Node cannot wait for it to change, and findmnt, which can, parses the whole of it each
// time: on a node that is starting and stopping pods, that costs more than every other observer together. So findmnt is
// stopped while changes keep coming, and the table is read at each tick instead. That is never done while a volume is
// mounted, as the moment of its unmount is what verdicts rest on.
import type { Check } from './blindness.ts';
import { follow } from './follow.ts';

/** findmnt goes on once the table has been the same for this many ticks. */
const QUIET_TICKS = 3;
/** Even so the table is read now and then, as findmnt says nothing of a change that is undone before it looks. */
const RECHECK_TICKS = 20;
const FINDMNT = ['findmnt', '--poll', '--noheadings', '--output', 'ACTION'] as const;

interface Mounts {
  /** Gives whether anything in the table has changed. */
  poll(): boolean;
  hasVolumes(): boolean;
}

type Watch = (onChange: () => void, onProblem: Check) => { pause(): void; resume(): void };

const findmnt: Watch = (onChange, onProblem) => follow(() => [...FINDMNT], onChange, onProblem);

export function watchMounts(mounts: Mounts, watch = findmnt) {
  let isFailing = false;
  let isPaused = false;
  let quietTicks = 0;
  const watcher = watch(
    () => {
      // What findmnt says on resuming has mostly been seen, and is no reason to stop it again.
      if (look() && !mounts.hasVolumes()) setPaused(true);
    },
    (problem) => (isFailing = problem !== undefined),
  );

  function setPaused(paused: boolean) {
    if (paused === isPaused) return;
    isPaused = paused;
    if (paused) watcher.pause();
    else watcher.resume();
  }

  function look(): boolean {
    const hasChanged = mounts.poll();
    if (hasChanged) quietTicks = 0;
    if (mounts.hasVolumes()) setPaused(false);
    return hasChanged;
  }

  function tick() {
    quietTicks++;
    if (quietTicks === QUIET_TICKS) setPaused(false);
    // The look just after resuming covers the time that findmnt takes to catch up.
    if (isPaused || isFailing || quietTicks <= QUIET_TICKS + 1 || quietTicks % RECHECK_TICKS === 0) look();
  }

  return { tick, look };
}
