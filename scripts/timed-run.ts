import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Results } from '../harness/judging/judge/results.ts';

const MAIN = fileURLToPath(new URL('../dist/harness/cli/main.js', import.meta.url));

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
  const { results } = JSON.parse(await readFile(join(folder, 'results.json'), 'utf8')) as Results;
  const verdicts = new Map<string, number>();
  for (const { verdict } of results) verdicts.set(verdict, (verdicts.get(verdict) ?? 0) + 1);
  const summary = [...verdicts].map(([verdict, count]) => `${count} ${verdict}`).join(', ');
  return { firstStep, whole, reused, exitCode, results, summary };
}
