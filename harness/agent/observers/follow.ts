import { spawn } from 'node:child_process';

const RESTART_MS = 1000;

/** Keeps a program running for as long as the agent does, and hands over its lines as they come. */
export function follow(argv: () => [string, ...string[]], onLines: (lines: string[]) => void): void {
  const [program, ...args] = argv();
  const child = spawn(program, args, { cwd: '/', stdio: ['ignore', 'pipe', 'inherit'] });
  let rest = '';
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const lines = (rest + text).split('\n');
    rest = lines.pop() ?? '';
    onLines(lines);
  });
  child.on('close', () => setTimeout(follow, RESTART_MS, argv, onLines));
}
