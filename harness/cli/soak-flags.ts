import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseDuration, parseOffset, parseSize } from '../input/duration.ts';
import { wholeNumber, withClusterFlags, withJudgingFlags, type ClusterFlags, type JudgingFlags } from './flags.ts';

const MOST_NAMESPACES = 256;

export interface SoakFlags extends JudgingFlags, ClusterFlags {
  duration?: number;
  seed?: number;
  faults?: 'none' | 'safe' | 'all';
  from?: number;
  concurrency?: number;
  failFast?: boolean;
  maxDisk?: number;
  resume?: string;
}

export const withSoakFlags = (command: Command): Command =>
  withClusterFlags(
    withJudgingFlags(
      command
        .option('--duration <time>', 'how long to soak, such as 90m, 1h30m or 7d', parseDuration)
        .option('--seed <n>', 'the same seed gives the same plan (default: a random one)', parseSeed)
        .addOption(
          new Option('--faults <set>', 'which faults to inject (default: safe)').choices(['none', 'safe', 'all']),
        )
        .option('--from <time>', 'begin this far into the plan, to replay a stretch of it', parseOffset)
        .option('--concurrency <n>', 'namespaces at once (default: adapts to the load)', wholeNumber(MOST_NAMESPACES))
        .option('--fail-fast', 'stop at the first violation that would fail the run')
        .option('--max-disk <size>', 'stop when history and evidence reach this size (default: 20G)', parseSize)
        .option('--resume <dir>', 'carry on with the soak in this folder'),
    ),
  );

export function parseSeed(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from 0 to ${Number.MAX_SAFE_INTEGER}.`);
}
