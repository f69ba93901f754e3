import { execa } from 'execa';
import { readResults } from '../harness/input/read-results.ts';
import { tallyOf } from '../harness/judging/report/wording.ts';
import { MAIN } from './timed-node.ts';

/** Runs the built `run` into `folder`, with its output in a log beside that. Times are in seconds. */
export async function timedRun(
  folder: string,
  args: string[],
  { signal, untilFirstStep = false }: { signal: AbortSignal; untilFirstStep?: boolean },
) {
  signal.throwIfAborted();
  const began = performance.now();
  const elapsed = () => (performance.now() - began) / 1000;
  const child = execa(process.execPath, [MAIN, 'run', ...args, `--out=${folder}`], {
    stdout: ['pipe', { file: `${folder}.log` }],
    stderr: 'inherit',
    reject: false,
    // It gets one signal, from here, and all the time that it needs to remove its cluster.
    detached: true,
    cancelSignal: signal,
    forceKillAfterDelay: false,
  });
  let firstStep: number | undefined;
  let reused = false;
  for await (const line of child) {
    reused ||= line.startsWith('Reusing the kept cluster');
    if (firstStep !== undefined || !line.startsWith('started ')) continue;
    firstStep = elapsed();
    if (untilFirstStep) child.kill('SIGTERM');
  }
  const { exitCode } = await child;
  const whole = elapsed();
  signal.throwIfAborted();
  if (firstStep === undefined)
    throw new Error(`A run exited with ${exitCode} before its first step. See ${folder}.log`);
  const { results } = await readResults(folder);
  return { firstStep, whole, reused, exitCode, results, summary: tallyOf(results) };
}
