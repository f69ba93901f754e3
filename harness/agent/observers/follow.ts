import { spawn, type ChildProcess } from 'node:child_process';
import { LONGEST_LINE } from '../line-file.ts';
import type { Check } from './blindness.ts';

const TIMING = { restartMs: 1000, steadyMs: 3000 };

/** Keeps a program running for as long as the agent does, and hands over its lines as they come. */
export function follow(
  argv: () => [string, ...string[]],
  onLines: (lines: string[]) => void,
  /** Is told each time that the program ends, and when it has kept running. */
  check: Check,
  timing = TIMING,
) {
  let child: ChildProcess;
  function start() {
    const [program, ...args] = argv();
    const split = lineSplitter();
    const steady = setTimeout(check, timing.steadyMs, undefined).unref();
    let failure: string | undefined;
    child = spawn(program, args, { cwd: '/', stdio: ['ignore', 'pipe', 'inherit'] });
    child.stdout?.setEncoding('utf8').on('data', (text: string) => onLines(split(text)));
    child.on('error', (error) => (failure = error.message));
    child.on('close', (code, signal) => {
      clearTimeout(steady);
      check(`${program} keeps failing: ${failure ?? signal ?? `exit code ${code}`}`);
      setTimeout(start, timing.restartMs).unref();
    });
  }
  start();
  process.on('exit', () => child.kill('SIGKILL'));
  return { pause: () => void child.kill('SIGSTOP'), resume: () => void child.kill('SIGCONT') };
}

/** Takes text in any pieces, and gives the lines that each completes. One that is too long is left out. */
export function lineSplitter(longest = LONGEST_LINE): (text: string) => string[] {
  let rest = '';
  return (text) => {
    const lines = text.split('\n');
    lines[0] = rest.length > longest ? rest : rest + lines[0];
    rest = lines.pop() ?? '';
    return lines.filter((line) => line.length <= longest);
  };
}
