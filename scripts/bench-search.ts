// Deep sweeps with one budget and seed, one after another: guided by the corpus, in the same order without it, and uniform.
// `ordered` shows how much of a difference is the corpus's.
import { join } from 'node:path';
import { Command } from 'commander';
import { wholeNumber, withClusterFlags, type ClusterFlags } from '../harness/cli/flags.ts';
import { sweep } from '../harness/cli/sweep.ts';
import { parseDuration } from '../harness/input/duration.ts';
import { readResults } from '../harness/input/read-results.ts';
import { gridsOf } from '../harness/judging/grid/grid.ts';

const INTERRUPTED = 128;

const { out, budget, seeds, ...flags } = withClusterFlags(new Command('bench-search'))
  .requiredOption('--out <dir>', 'where to put a folder for each sweep')
  .option('--budget <time>', 'for each sweep', parseDuration, 3_600_000)
  .option('--seeds <n>', 'how many sweeps of each kind', wholeNumber(100), 1)
  .parse()
  .opts<ClusterFlags & { out: string; budget: number; seeds: number }>();

const rows: Record<string, object> = {};
sweeps: for (let seed = 1; seed <= seeds; seed++) {
  for (const choice of ['guided', 'ordered', 'uniform'] as const) {
    const name = `${choice}-${seed}`;
    // A budget is counted from the start of the process.
    const settings = { ...flags, depth: 2, choice, seed, budget: performance.now() + budget, out: join(out, name) };
    if ((await sweep([], settings)) >= INTERRUPTED) break sweeps;
    const [grid] = gridsOf((await readResults(settings.out)).results);
    const { plans = 0, states = 0 } = grid?.search ?? {};
    rows[name] = { plans, states, findings: grid?.findings.length ?? 0 };
  }
}
console.table(rows);
