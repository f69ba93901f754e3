// The user's own command: found before a cluster starts, and then run with the terminal to itself.
import { existsSync, statSync } from 'node:fs';
import { execa } from 'execa';
import { isExecutable, onPath } from '../../host/path.ts';
import { signalGroup } from '../../host/process.ts';
import { UsageError } from '../../../errors.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** Time for an interrupted test suite to clean up after itself. */
const KILL_AFTER_MS = 30_000;

export function checkCommand([program = '']: string[]): void {
  const path = program.includes('/') ? program : onPath(program);
  if (!program || !path || !existsSync(path))
    throw new UsageError(`Cannot find the command "${program}".${hintFor(program)}`);
  if (!statSync(path).isFile() || !isExecutable(path))
    throw new UsageError(`The command "${program}" is not executable.`);
}

/**
 * Gives how it failed, or nothing if it did not. It leads a process group of its own, so a signal reaches all of its
 * processes, and reaches them once whether it was sent to this process or to the terminal's whole group.
 * To be stopped because the time is up is no failure.
 */
export async function runCommand(
  [program = '', ...words]: string[],
  env: Record<string, string>,
  killAfterMs = KILL_AFTER_MS,
  timeIsUp?: AbortSignal,
): Promise<string | undefined> {
  const kill = () => signalGroup(child.pid, 'SIGKILL');
  let killing: NodeJS.Timeout | undefined;
  const forward = (name: NodeJS.Signals) => {
    if (!killing) signalGroup(child.pid, name);
    killing ??= setTimeout(kill, killAfterMs);
  };
  for (const name of SIGNALS) process.on(name, forward);
  process.on('exit', kill);
  const terminate = () => forward('SIGTERM');
  timeIsUp?.addEventListener('abort', terminate);
  const child = execa(program, words, { env, stdio: 'inherit', detached: true, reject: false });
  const { failed, exitCode, signal, originalMessage } = await child;
  for (const name of SIGNALS) process.off(name, forward);
  process.off('exit', kill);
  timeIsUp?.removeEventListener('abort', terminate);
  clearTimeout(killing);
  // What it left in the background would go on changing the cluster, and hold our output open.
  signalGroup(child.pid, 'SIGTERM');

  if (!failed || timeIsUp?.aborted) return undefined;
  if (signal) return `it was ended by ${signal}`;
  return exitCode === undefined ? `it could not be started (${originalMessage})` : `it exited with code ${exitCode}`;
}

function hintFor(program: string): string {
  if (/\s|=/.test(program)) return " No shell reads it: give each word by itself, or use sh -c '...'.";
  const isHere = !program.includes('/') && existsSync(program);
  return isHere ? ` For the file in this folder, write ./${program}.` : '';
}
