import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../errors.ts';
import { isApiAway } from '../../scenario/script/send.ts';
import type { Concurrency } from './concurrency.ts';
import type { Recipe } from './plan.ts';
import type { RunningSoak } from './running-soak.ts';
import { liveThrough, NAMESPACE_PREFIX } from './work.ts';

/** Work that fails at once, as while a node is off, must not spin. */
const PAUSE_AFTER_FAILURE_MS = 5000;
const MOST_ABANDONED = 50;

/** Keeps namespaces coming and going until the soak winds down. Rejects if too many never go. */
export async function churn(
  soak: RunningSoak,
  concurrency: Concurrency,
  recipeAt: (at: number) => Recipe,
): Promise<void> {
  const { observed, signal } = soak;
  const { recorder } = observed;
  const alive = new Set<Promise<unknown>>();
  const stop = recorder.listen((event) => {
    if (event.kind === 'tick') concurrency.tick(event.load, recorder.world.faults.size > 0);
  });

  const hasRoom = () => alive.size < concurrency.target && !isApiAway(recorder.world);

  async function liveOne() {
    try {
      await liveThrough(soak, recipeAt(soak.position()), concurrency.target);
    } catch (error) {
      if (signal.aborted) return;
      soak.note(`A namespace's work was cut short: ${messageOf(error)}`);
      await sleep(PAUSE_AFTER_FAILURE_MS, undefined, { signal }).catch(() => {});
    }
  }

  try {
    for (;;) {
      await observed.waits.until(() => hasRoom() || soak.isWindingDown(), Infinity, signal);
      if (soak.isWindingDown()) break;
      const ours = [...recorder.world.namespaces.keys()].filter((name) => name.startsWith(`${NAMESPACE_PREFIX}-`));
      if (ours.length - alive.size > MOST_ABANDONED)
        throw new Error(`over ${MOST_ABANDONED} namespaces will not go away`);
      const life: Promise<unknown> = liveOne().then(() => alive.delete(life));
      alive.add(life);
    }
    await Promise.all(alive);
  } finally {
    stop();
  }
}
