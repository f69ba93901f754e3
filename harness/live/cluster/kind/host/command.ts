import { execa } from 'execa';
import { EnvironmentError } from '../../../../errors.ts';
import { markOf, noteGroup, stopGroup } from './strays.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
/** For downloads and builds. */
export const LONG_TIMEOUT_MS = 30 * 60_000;
const OUTPUT_LINES_SHOWN = 25;

export interface CommandOptions {
  input?: string;
  cwd?: string;
  timeoutMs?: number;
  /** Stops the program and all that it started. So does `clean`, if this process has died. */
  signal?: AbortSignal;
  /** Added to this process's environment. An undefined value takes a variable away. */
  env?: Record<string, string | undefined>;
  onErrorLine?: (line: string) => void;
}

/** Gives the program's output. A failure shows the command, ready to paste, and the end of what it printed. */
export async function command(program: string, args: string[], options: CommandOptions = {}): Promise<string> {
  const { input, cwd, timeoutMs = DEFAULT_TIMEOUT_MS, signal, env, onErrorLine } = options;
  signal?.throwIfAborted();
  const child = execa(program, args, {
    ...(input === undefined ? { stdin: 'ignore' } : { input }),
    env: { ...env, ...(signal && markOf()) },
    cwd,
    timeout: timeoutMs,
    cancelSignal: signal,
    reject: false,
    maxBuffer: 400_000_000,
    // Out of the terminal's process group, so that Ctrl-C does not cut short a command that heals or removes.
    detached: true,
  });
  if (onErrorLine) child.stderr.on('data', (chunk) => String(chunk).split('\n').forEach(onErrorLine));
  // A grandchild can hold the pipes open long after the program was stopped.
  child.once('exit', (_, killedBy) => {
    if (!killedBy && !child.killed) return;
    child.stdout.destroy();
    child.stderr.destroy();
  });
  const { pid } = child;
  const strikeOut = signal && pid ? noteGroup(pid) : undefined;
  let stopping: Promise<void> | undefined;
  const stop = () => pid && (stopping ??= stopGroup(pid));
  const onAbort = () => void stop();
  signal?.addEventListener('abort', onAbort);
  const result = await child;
  signal?.removeEventListener('abort', onAbort);
  // The caller is about to remove what the program made, so nothing may still be making it.
  if (result.failed) await stop();
  strikeOut?.();
  if (!result.failed) return result.stdout;
  signal?.throwIfAborted();
  if (result.code === 'ENOENT') throw new EnvironmentError(`${program} is not installed`);
  const ending = result.timedOut
    ? `did not end within ${timeoutMs / 1000} s`
    : `failed (${result.signal ?? result.code ?? `exit ${result.exitCode}`})`;
  const output = `${result.stdout}\n${result.stderr}`.trim().split('\n').slice(-OUTPUT_LINES_SHOWN).join('\n');
  throw new EnvironmentError(`${result.escapedCommand} ${ending}${output && `:\n${output}`}`);
}

export const succeeds = (work: Promise<unknown>): Promise<boolean> =>
  work.then(
    () => true,
    () => false,
  );
