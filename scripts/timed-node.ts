import { cpus } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../harness/package.ts';

export const HOST = `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`;
export const MAIN = join(packageRoot, 'dist/harness/cli/main.js');
const TELL_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

export interface Timing {
  /** Over all threads. Other work on the machine changes it less than it does the elapsed time. */
  processorMs: number;
  elapsedMs: number;
  memory: number;
  stdout: string;
}

/** Runs Node with these arguments. Anything on its standard error is a failure, and its exit code is not. */
export async function timedNode(argv: string[]): Promise<Timing> {
  const { stdout, stderr, durationMs } = await execa(process.execPath, ['--import', TELL_USAGE, ...argv], {
    reject: false,
  });
  if (!stderr.startsWith('{')) throw new Error(stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr) as NodeJS.ResourceUsage;
  return { processorMs: (userCPUTime + systemCPUTime) / 1000, elapsedMs: durationMs, memory: maxRSS * 1024, stdout };
}
