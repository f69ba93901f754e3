// Times the built command as a user would: from starting it to its first scenario, and to its exit.
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { execa } from 'execa';
import { readResults } from '../harness/input/read-results.ts';
import { tallyOf } from '../harness/judging/report/wording.ts';
import { wholeNumber } from '../harness/cli/flags.ts';
import { listRecords } from '../harness/live/cluster/kind/host/record.ts';
import { DEFAULT_RELEASE } from '../harness/live/cluster/kind/host/releases.ts';
import { planCluster } from '../harness/live/cluster/kind/plan.ts';
import { messageOf } from '../harness/errors.ts';
import { selectScenarios } from '../harness/input/catalogue.ts';
import { interruptions } from '../harness/live/session/interruption.ts';
import { claimOutFolder } from '../harness/live/session/out-folder.ts';
import { workersFor } from '../harness/live/modes/run/packing.ts';
import { timePlainKind } from './plain-kind.ts';
import { changedVerdicts, type Trial, withBusyCores } from './steadiness.ts';
import { HOST, MAIN } from './timed-node.ts';

const PARTS = { boot, kept, default: inParallel, steady, serial, slow };
const USUAL_PARTS: Part[] = ['boot', 'kept', 'default'];
const QUICK_SCENARIO = 'termination/clean-delete';
const BOOT_WORKERS = 2;
const [STEADY_RUNS, BUSY_RUNS] = [10, 3];

type Part = keyof typeof PARTS;

const command = new Command('bench-run')
  .addArgument(new Argument('[part...]', `(default: ${USUAL_PARTS.join(' ')})`).choices(Object.keys(PARTS)))
  .option('--pairs <n>', 'how often to boot each way, in turns', wholeNumber(100), 3)
  .option('--out <dir>', "where to put the runs' folders (default: a new folder under results/)")
  .parse();
const options = command.opts<{ pairs: number; out?: string }>();
const asked = command.args.length > 0 ? (command.args as Part[]) : USUAL_PARTS;

const keptBefore = (await listRecords()).find(({ owner }) => !owner);
if (keptBefore) command.error(`A run would reuse the kept cluster ${keptBefore.name}. First run kube-teardown clean.`);
const { signal } = interruptions();
const out = await claimOutFolder(options.out);
const workers = workersFor(await selectScenarios([], { slow: false }));
let parallelSeconds: number | undefined;

// Planning fetches and builds all that a cluster needs.
await planCluster({ workers, signal, progress: console.log });
console.log(`${DEFAULT_RELEASE}, ${workers} workers, on ${HOST}`);
try {
  for (const [name, measure] of Object.entries(PARTS)) if (asked.includes(name as Part)) await measure();
} catch (error) {
  command.error(`error: ${messageOf(error)}`);
}

async function boot(): Promise<void> {
  const ratios: number[] = [];
  for (let pair = 1; pair <= options.pairs; pair++) {
    const plain = await timePlainKind({
      kubernetes: DEFAULT_RELEASE,
      workers: BOOT_WORKERS,
      signal,
      progress: () => {},
    });
    const { firstStep } = await timeRun(`boot-${pair}`, [QUICK_SCENARIO, `--workers=${BOOT_WORKERS}`], {
      untilFirstStep: true,
    });
    ratios.push(firstStep / plain);
    console.log(`boot: ${seconds(firstStep)} to the first step on three nodes, and plain kind ${seconds(plain)}`);
  }
  const median = ratios.toSorted((a, b) => a - b)[Math.floor(ratios.length / 2)]!;
  console.log(`boot: ${median.toFixed(2)} times plain kind, in the median (target: at most 0.7)`);
}

/** Without --keep, the rerun removes the cluster that it reuses. */
async function kept(): Promise<void> {
  await timeRun('kept-1', [QUICK_SCENARIO, `--workers=${workers}`, '--keep']);
  const { firstStep, reused } = await timeRun('kept-2', [], { untilFirstStep: true });
  if (!reused) throw new Error('The rerun did not reuse the kept cluster');
  console.log(`kept: ${seconds(firstStep)} to the first step (target: at most 5 s)`);
}

async function inParallel(): Promise<void> {
  const { firstStep, whole, summary } = await timeRun('default', []);
  parallelSeconds = whole;
  console.log(
    `default: ${seconds(whole)} (target: at most 300 s), of which ${seconds(firstStep)} to the first step; ${summary}`,
  );
}

/** The busy runs come first, so the last is one that `serial` can be held against. */
async function steady(): Promise<void> {
  const trials: Trial[] = [];
  for (let count = 1; count <= STEADY_RUNS; count++) {
    const busy = count <= BUSY_RUNS;
    const run = () => timeRun(`steady-${count}`, [], { mayFail: true });
    const { whole, summary, results } = await (busy ? withBusyCores(run) : run());
    trials.push({ busy, results });
    parallelSeconds = whole;
    console.log(`steady: run ${count}${busy ? ', with every core busy' : ''}: ${seconds(whole)}; ${summary}`);
  }
  const changes = changedVerdicts(trials);
  for (const change of changes) console.log(`steady: ${change}`);
  console.log(`steady: ${changes.length} scenarios changed their verdict (target: none)`);
  if (changes.length > 0) process.exitCode = 1;
}

async function serial(): Promise<void> {
  const { whole, summary } = await timeRun('serial', ['--jobs=1']);
  console.log(`serial: ${seconds(whole)}; ${summary}`);
  if (parallelSeconds) console.log(`default: ${(parallelSeconds / whole).toFixed(2)} of that (target: at most 0.12)`);
}

async function slow(): Promise<void> {
  const { whole, summary } = await timeRun('slow', ['--slow']);
  console.log(`slow: ${seconds(whole)} (target: at most 900 s); ${summary}`);
}

/** Its output goes to a log beside its folder. Times are in seconds. */
async function timeRun(name: string, args: string[], { untilFirstStep = false, mayFail = false } = {}) {
  const folder = join(out, name);
  signal.throwIfAborted();
  const began = performance.now();
  const elapsed = () => (performance.now() - began) / 1000;
  const child = execa(process.execPath, [MAIN, 'run', ...args, `--out=${folder}`], {
    stdout: ['pipe', { file: `${folder}.log` }],
    stderr: 'inherit',
    reject: false,
    // It gets one signal, from here, and all the time that it needs to remove its cluster.
    detached: true,
    cancelSignal: signal,
    forceKillAfterDelay: false,
  });
  let firstStep: number | undefined;
  let reused = false;
  for await (const line of child) {
    reused ||= line.startsWith('Reusing the kept cluster');
    if (firstStep !== undefined || !line.startsWith('started ')) continue;
    firstStep = elapsed();
    if (untilFirstStep) child.kill('SIGTERM');
  }
  const { exitCode } = await child;
  const whole = elapsed();
  signal.throwIfAborted();
  if (firstStep === undefined)
    throw new Error(`A run exited with ${exitCode} before its first step. See ${folder}.log`);
  // A whole run that does not exit 0 is no measure of anything.
  if (exitCode !== 0 && !untilFirstStep && !mayFail)
    throw new Error(`A run exited with ${exitCode} after ${seconds(whole)}. See ${folder}.log`);
  const { results } = await readResults(folder);
  return { firstStep, whole, reused, results, summary: tallyOf(results) };
}

function seconds(value: number): string {
  return `${value.toFixed(1)} s`;
}
