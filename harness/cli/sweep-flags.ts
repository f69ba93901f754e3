import type { Command } from 'commander';
import { parseDuration } from '../input/duration.ts';
import {
  withClusterFlags,
  withJudgingFlags,
  withShardFlag,
  type ClusterFlags,
  type JudgingFlags,
  type Shard,
} from './flags.ts';
import { parseSeed } from './soak-flags.ts';

export interface SweepFlags extends JudgingFlags, ClusterFlags {
  budget?: number;
  seed?: number;
  shard?: Shard;
  resume?: string;
}

export const withSweepFlags = (command: Command): Command =>
  withClusterFlags(
    withJudgingFlags(
      withShardFlag(
        command
          .option('--budget <time>', 'start no cell that is likely to end later (default: no limit)', parseDuration)
          .option('--seed <n>', 'the same seed gives the same order of cells (default: a random one)', parseSeed)
          .option('--resume <dir>', 'run the cells of the sweep in this folder that have no verdict yet'),
      ),
    ),
  );
