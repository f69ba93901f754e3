// A sweep on one cluster: the undisturbed runs, the cells that they give, and the repeats of what those find.
// A deep one has the plans of a search in place of the first two.
import { randomBytes } from 'node:crypto';
import { UsageError } from '../../../errors.ts';
import { cellOf, parseCell, undisturbedId } from '../../../judging/grid/cell.ts';
import { SWEEP_RUN } from '../../../judging/grid/grid.ts';
import { whyLeftOut } from '../../../judging/grid/left-out.ts';
import { whyPlanIsLeftOut } from '../../../judging/grid/plan/left-out.ts';
import { planId, planOf } from '../../../judging/grid/plan/plan.ts';
import { WORKLOAD_NAMES } from '../../../judging/grid/workloads.ts';
import type { Result } from '../../../judging/judge/results.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { ClusterProvider } from '../../cluster/types.ts';
import { allFinished } from '../../host/all-finished.ts';
import { openRunner } from '../../session/runner.ts';
import { settle } from '../../session/settle.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import type { Session } from '../../session/session.ts';
import { withCluster } from '../../session/with-cluster.ts';
import { AttemptQueue, type Task } from './queue.ts';
import { sweepScenario } from './cell-scenario.ts';
import type { SweepSettings } from './folder.ts';
import { inSeededOrder, isInShard } from './order.ts';
import { Search } from './search.ts';

/** Most cells share their workers, and all spend their last seconds waiting for a namespace to go. */
const LANES_PER_WORKER = 3;
/** What is kept of a budget for the last cells, their repeats and the kubelet's collection of their sandboxes. */
const WIND_DOWN = 180 * SECOND;

/** A sweep has this result only if it has stopped early, so that `check` does not take it for one that ran out of budget. */
const RUN = 'sweep';

/** `endsAt` is when the budget runs out, by `performance.now()`. */
export async function runSweep(
  session: Session,
  provider: ClusterProvider,
  settings: SweepSettings,
  endsAt: number,
): Promise<void> {
  const { out, progress, recorder } = session;
  progress.note(`Sweeping into ${out}, with --seed ${settings.seed}`);
  await withCluster(session, provider, {
    workers: settings.workers,
    runs: [{ kind: 'begin', run: RUN, scenario: RUN, attempt: 1, again: commandOf(settings) }],
    settlesItself: true,
    async work(observed) {
      await runAttempts(observed, session, settings, endsAt);
      checkWork(recorder.judge.results(), settings);
      if (!recorder.judge.soFar(RUN)) return;
      observed.recording.emit({ kind: 'resume', run: RUN });
      observed.recording.emit({ kind: 'end', run: RUN, outcome: 'completed' });
    },
  });
}

function checkWork(results: Result[], { depth = 1 }: SweepSettings): void {
  const own = results.filter(({ scenario }) => (depth > 1 ? planOf(scenario) : cellOf(scenario)));
  if (own.length === 0) throw new Error(`no ${depth > 1 ? 'plan' : 'cell'} was run`);
  const skipped = own.filter(({ verdict }) => verdict === 'skipped').length;
  if (depth > 1 && skipped > own.length / 2)
    throw new Error(`${skipped} of its ${own.length} plans could not be carried out`);
}

function commandOf({ patterns, seed, workers, shard, depth = 1 }: SweepSettings): string[] {
  const share = shard ? ['--shard', `${shard.index}/${shard.count}`] : [];
  return [
    'sweep',
    ...patterns,
    ...(depth > 1 ? ['--depth', String(depth)] : []),
    '--seed',
    String(seed),
    '--workers',
    String(workers),
    ...share,
  ];
}

async function runAttempts(
  observed: ObservedCluster,
  session: Session,
  settings: SweepSettings,
  endsAt: number,
): Promise<void> {
  const { recorder, progress, signal } = session;
  const { depth = 1 } = settings;
  const runner = openRunner(observed, session);
  const results = () => recorder.judge.results();
  const hasTimeFor = ({ repeats }: Partial<Task>) => performance.now() < endsAt - (repeats ? 0 : WIND_DOWN);

  async function perform({ id, attempt, replaces }: Task, stillWanted?: () => boolean): Promise<void> {
    const run = `${SWEEP_RUN}${randomBytes(6).toString('hex')}`;
    await runner.run({ scenario: sweepScenario(id), pattern: id, attempt, run, replaces, stillWanted });
  }

  async function record(): Promise<void> {
    const workloads = WORKLOAD_NAMES.filter((name) => mayMatch(settings.patterns, name));
    const queue = new AttemptQueue(workloads.map(undisturbedId), results());
    await allFinished(Array.from({ length: queue.left }, () => perform(queue.next()!)));
  }

  async function lane(queue: AttemptQueue): Promise<number> {
    for (let done = 0; ; done++) {
      const repeat = hasTimeFor({ repeats: 'any' }) ? queue.repeat(results()) : undefined;
      const task = repeat ?? (hasTimeFor({}) ? queue.next() : undefined);
      if (!task) return done;
      progress.status(depth > 1 ? `${results().length} plans tried` : `${queue.left} cells to go`);
      await perform(task, () => hasTimeFor(task));
      queue.done(task);
    }
  }

  async function queueOfCells(): Promise<AttemptQueue> {
    const earlier = results();
    await record();
    const chosen = chosenCells(results(), settings);
    const queue = new AttemptQueue(chosen, earlier);
    progress.note(`${queue.left} cells to run, of the ${chosen.length} chosen`);
    return queue;
  }

  function queueOfPlans(): AttemptQueue {
    // An earlier release of this tool may have run a plan that this one leaves out.
    const plans = results().flatMap(({ scenario }) => planOf(scenario) ?? []);
    const tried = [...new Set(plans.filter((plan) => !whyPlanIsLeftOut(plan)).map(planId))];
    const search = new Search({ ...settings, depth }, tried);
    return new AttemptQueue(tried, results(), () => search.next(results()));
  }

  try {
    const queue = depth > 1 ? queueOfPlans() : await queueOfCells();
    // What is found only once a deadline has run out is repeated too.
    const lanes = () => Array.from({ length: observed.cluster.workers.length * LANES_PER_WORKER }, () => lane(queue));
    for (let hasRun = true; hasRun;) {
      hasRun = (await allFinished(lanes())).some(Boolean);
      await settle(observed, signal, progress);
    }
  } finally {
    runner.close();
  }
}

function chosenCells(results: Result[], { patterns, seed, shard }: SweepSettings): string[] {
  // An earlier release of this tool may have recorded a cell that this one leaves out.
  const all = [...new Set(results.flatMap(({ cells = [] }) => cells))].filter((id) => !whyLeftOut(parseCell(id)));
  // A workload that was skipped or failed has no cells, and its result says so.
  const isUnmatched = (pattern: string) =>
    all.some((id) => workloadIn(id) === workloadIn(pattern)) && !all.some((id) => id.startsWith(pattern));
  const unmatched = patterns.find(isUnmatched);
  if (unmatched !== undefined) throw new UsageError(`No cell of the grid begins with ${unmatched}`);
  const isChosen = (id: string) => patterns.length === 0 || patterns.some((pattern) => id.startsWith(pattern));
  return inSeededOrder(all, seed).filter((id) => isChosen(id) && isInShard(id, shard));
}

const mayMatch = (patterns: string[], workload: string): boolean =>
  patterns.length === 0 || patterns.some((pattern) => workloadIn(pattern) === workload);

const workloadIn = (id: string) => id.split('/')[1];
