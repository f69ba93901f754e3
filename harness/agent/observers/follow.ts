import { spawn, type ChildProcess } from 'node:child_process';
import { LONGEST_LINE } from '../line-file.ts';

const RESTART_MS = 1000;

/** Keeps a program running for as long as the agent does, and hands over its lines as they come. */
export function follow(argv: () => [string, ...string[]], onLines: (lines: string[]) => void) {
  let child: ChildProcess;
  function start() {
    const [program, ...args] = argv();
    const split = lineSplitter();
    child = spawn(program, args, { cwd: '/', stdio: ['ignore', 'pipe', 'inherit'] });
    child.stdout?.setEncoding('utf8').on('data', (text: string) => onLines(split(text)));
    child.on('close', () => setTimeout(start, RESTART_MS));
  }
  start();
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
