import { readFileSync } from 'node:fs';

/** Averages the host's runnable threads per processor. */
export function loadMeter(read = () => readFileSync('/proc/stat', 'latin1')) {
  const processors = read().match(/^cpu\d+ /gm)?.length ?? 1;
  let samples: number[] = [];

  function sample() {
    // The thread that asks is always running, and would make an idle host look loaded.
    samples.push(Math.max(0, Number(/^procs_running (\d+)/m.exec(read())?.[1] ?? 0) - 1));
  }

  /** The mean since the last call. */
  function take(): number {
    if (samples.length === 0) sample();
    const mean = samples.reduce((sum, running) => sum + running) / samples.length;
    samples = [];
    return Math.round((mean / processors) * 100) / 100;
  }

  return { sample, take };
}
