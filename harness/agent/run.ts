import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { AgentCalls } from './protocol.ts';

export const RUN_TIMEOUT_MS = 60_000;
const KEPT_CHARACTERS = 16 << 20;
/** How long to wait for output once the program has ended, as a process that it left behind may hold its pipes. */
const LINGER_MS = 250;
// As in a shell, and in timeout(1).
const EXIT = { timedOut: 124, notStarted: 127, signalled: 128 };

type Run = AgentCalls['run'];

export function runProgram({ argv, input, timeoutMs = RUN_TIMEOUT_MS }: Parameters<Run>[0]): Promise<ReturnType<Run>> {
  return new Promise((resolve) => {
    const [program, ...args] = argv;
    if (!program) throw new Error('argv names no program');
    const child = spawn(program, args, { cwd: '/', detached: true });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text: string) => {
        if (output[stream].length < KEPT_CHARACTERS) output[stream] += text;
      });
    }
    // A program may end without reading its input.
    child.stdin.on('error', () => {}).end(input);

    let timer = setTimeout(() => {
      killGroup(child.pid);
      finish(EXIT.timedOut, `${program} was still running after ${timeoutMs} ms`);
    }, timeoutMs);
    child.on('error', (error) => finish(EXIT.notStarted, error.message));
    child.on('exit', (code, signal) => {
      const exitCode = code ?? EXIT.signalled + (signal ? constants.signals[signal] : 0);
      clearTimeout(timer);
      // The extra turn of the loop reads what is already in the pipes, however late the timer fired.
      timer = setTimeout(() => setImmediate(finish, exitCode), LINGER_MS);
      child.on('close', () => finish(exitCode));
    });

    function finish(exitCode: number, note = '') {
      clearTimeout(timer);
      resolve({ exitCode, stdout: output.stdout, stderr: output.stderr + note });
    }
  });
}

function killGroup(pid: number | undefined) {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}
