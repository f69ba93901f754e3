// uvu exits 0 when a file never finishes loading, and leaves its exit code where any test can overwrite it.
import { loadLimit } from '../input/load-limit.ts';
import { NO_PROOF } from '../judging/report/exit-code.ts';
import { exit, guardProcess } from '../live/session/process-guard.ts';

/** The caller counts the scenarios that have yet to pass. While there is one, the process does not exit 0. */
export function guardUvu(): { unpassed: number } {
  const outcome = { unpassed: 0 };
  const { ms, reason } = loadLimit();
  let earlier = fileBeingLoaded();
  setInterval(() => {
    const file = fileBeingLoaded();
    if (file !== undefined && file === earlier) refuse(file, reason);
    earlier = file;
  }, ms).unref();

  guardProcess({
    exitsWithOne: true,
    onEmptyLoop() {
      const file = fileBeingLoaded();
      if (file !== undefined) refuse(file, 'a top-level await never settles');
      // Added this late, it follows the listeners that tests have added.
      if (outcome.unpassed > 0) process.once('exit', () => exit(1));
    },
  });
  return outcome;
}

/** uvu queues a file's name before it loads it, and takes the names off once it runs tests. */
function fileBeingLoaded(): string | undefined {
  const { UVU_QUEUE: queue = [] } = globalThis as { UVU_QUEUE?: unknown[][] };
  return queue.every(([name]) => typeof name === 'string') ? (queue.at(-1)?.[0] as string | undefined) : undefined;
}

function refuse(file: string, reason: string): never {
  process.stderr.write(`error: Cannot load ${file}: ${reason}\n`);
  return exit(NO_PROOF);
}
