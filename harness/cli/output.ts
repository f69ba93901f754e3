// Output that cannot be written never stops the work. It is reported at the end, and then the exit code is not 0.
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../errors.ts';
import { NO_PROOF } from '../judging/report/exit-code.ts';
import { exit } from '../live/session/process-guard.ts';

/** A reader that has gone, as with `| head`, has had all that it wanted. */
const READER_GONE = ['EPIPE', 'ECONNRESET'];
const losses = new Map<string, string>();

export function watchOutput(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (!READER_GONE.includes(error.code ?? '')) noteUnwritten('standard output', error);
  });
  process.stderr.on('error', () => {});
}

export function noteUnwritten(where: string, error: unknown): void {
  losses.set(where, `Cannot write to ${where}: ${messageOf(error)}`);
}

/** It does not wait for the event loop, as a user's scenario may have left a timer or a socket behind. */
export async function flushAndExit(code: number): Promise<never> {
  // A stream tells of a failed write only later.
  await setImmediate();
  const errors = [...losses.values()].map((loss) => `error: ${loss}\n`).join('');
  await new Promise((resolve) => process.stdout.write('', resolve));
  await new Promise((resolve) => process.stderr.write(errors, resolve));
  return exit(code || (errors ? NO_PROOF : 0));
}
