import type { RunningScript } from '../script/running-script.ts';

/** Lets that much of the history's time pass. */
export async function standFor(script: RunningScript, name: string, ms: number): Promise<void> {
  const endsAt = script.observed.recorder.clock.now() + ms;
  await script.until(`${name} has had its time`, () => script.world.now >= endsAt, Infinity);
}
