// Pod lifecycles a minute, by a serial kubectl loop and by the soak's churn, on one cluster with every observer on.
// Both make a namespace with three idle pods, wait for them to run, delete it and wait for it to go.
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { parseDuration } from '../harness/input/duration.ts';
import { wholeNumber } from '../harness/cli/flags.ts';
import { AGENT_UNIT } from '../harness/live/cluster/kind/node/configuration.ts';
import type { ObservedCluster } from '../harness/live/scenario/script/observed-cluster.ts';
import { churn } from '../harness/live/modes/soak/churn.ts';
import { Concurrency } from '../harness/live/modes/soak/concurrency.ts';
import type { Recipe } from '../harness/live/modes/soak/plan.ts';
import { turns } from '../harness/live/modes/soak/running-soak.ts';
import { podSpec } from '../harness/live/scenario/workloads/pod-spec.ts';
import { HOST } from './timed-node.ts';
import { providerOf, targetsOf } from '../harness/cli/targets.ts';
import { interruptions } from '../harness/live/session/interruption.ts';
import { inSession } from '../harness/live/session/session.ts';
import { withCluster } from '../harness/live/session/with-cluster.ts';

const PODS = ['pod-1', 'pod-2', 'pod-3'];
const RECIPE: Recipe = { workloads: PODS.map(() => ({ kind: 'pod', manner: 'plain' })), ending: 'whole' };
const WARM_UP_MS = 25_000;
const IDLE_MS = 30_000;
const MIB = 1024 ** 2;
/** Prints the node's CPU time in nanoseconds, and then that of the agent and all that it has started, in clock ticks. */
const CPU_TIMES = String.raw`cd /sys/fs/cgroup
cat cpuacct/cpuacct.usage 2>/dev/null || echo "$(sed -n 's/^usage_usec //p' cpu.stat)000"
agent=$(systemctl show --property=MainPID --value ${AGENT_UNIT})
for pid in $agent $(cat /proc/$agent/task/$agent/children); do cat /proc/$pid/stat; done |
  awk '{ ticks += $14 + $15 + $16 + $17 } END { print ticks }'`;
const MS_PER_TICK = 10;

const options = new Command('bench-churn')
  .option('--serial <time>', 'how long the kubectl loop runs', parseDuration, 40_000)
  .option('--churn <time>', 'how long the churn is measured, after its warm-up', parseDuration, 100_000)
  .option('--concurrency <n>', 'namespaces at once', wholeNumber(256), 20)
  .option('--out <dir>', 'where to write the history (default: a new folder under results/)')
  .option('--keep', 'leave the cluster up')
  .parse()
  .opts<{ serial: number; churn: number; concurrency: number; out?: string; keep?: boolean }>();

const interruption = interruptions();
const { signal } = interruption;
let gone = 0;
const provider = providerOf(targetsOf({})[0]!);
await inSession({ out: options.out, keep: options.keep, knownIssues: [], interruption }, (session) =>
  withCluster(session, provider, { workers: 2, runs: [], settlesItself: true, work }).catch((error: unknown) => {
    console.error(error);
    process.exitCode = 3;
  }),
);

async function work(observed: ObservedCluster): Promise<void> {
  observed.recorder.listen((event) => (gone += event.kind === 'pod' && event.gone ? 1 : 0));
  console.log(`${observed.cluster.kubernetes}, 2 workers, on ${HOST}`);
  const serial = await serialPace(observed);
  await measureIdle(observed);
  await measureChurn(observed, serial);
}

async function serialPace({ cluster, recording }: ObservedCluster): Promise<number> {
  async function kubectl(words: string, input?: string) {
    const argv = ['kubectl', '--kubeconfig=/etc/kubernetes/admin.conf', ...words.split(' ')];
    const { exitCode, stderr } = await recording.agent(cluster.controlPlane.name).run({ argv, input });
    if (exitCode !== 0) throw new Error(`kubectl ${words}: ${stderr}`);
  }
  const spec = podSpec({ grace: 10 }, cluster.workloadImage, cluster.workers);
  const items = PODS.map((name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec }));
  async function round() {
    signal.throwIfAborted();
    await kubectl('create namespace serial');
    await kubectl('-n serial wait --for=create serviceaccount/default');
    await kubectl('-n serial create -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await kubectl('-n serial wait --for=condition=Ready pod --all');
    await kubectl('delete namespace serial');
  }

  // The first round pays for cold caches, and is not counted.
  await round();
  const began = performance.now();
  let pods = 0;
  for (; performance.now() - began < options.serial; pods += PODS.length) await round();
  const pace = pods / ((performance.now() - began) / 60_000);
  console.log(`serial kubectl loop   ${pace.toFixed(1)} pod lifecycles a minute (${pods} pods)`);
  return pace;
}

async function measureIdle(observed: ObservedCluster): Promise<void> {
  const used = await usedIn(observed, IDLE_MS);
  const share = (ms: number) => `${((100 * ms) / used.ms).toFixed(2)}%`;
  const agents = share(used.agents / (observed.cluster.workers.length + 1));
  console.log(`idle                  ${agents} of a processor for each agent, ${share(used.harness)} for the harness`);
}

async function measureChurn(observed: ObservedCluster, serial: number): Promise<void> {
  let isOver = false;
  const inTurn = turns(async () => {});
  const soak = { observed, signal, isWindingDown: () => isOver, position: () => 0, inTurn, note: console.log };
  const measuring = sleep(WARM_UP_MS, undefined, { signal }).then(() => usedIn(observed, options.churn));
  const [{ ms, pods, bytes, harness, nodes, agents }] = await Promise.all([
    measuring.finally(() => (isOver = true)),
    churn(soak, new Concurrency(2, options.concurrency), () => RECIPE),
  ]);
  const pace = pods / (ms / 60_000);
  const share = (part: number) => `${((100 * part) / (nodes + harness)).toFixed(1)}%`;
  const peak = Math.round((process.resourceUsage().maxRSS * 1024) / MIB);
  console.log(`churn                 ${pace.toFixed(1)} a minute (${pods} pods, ${options.concurrency} namespaces at once)
ratio                 ${(pace / serial).toFixed(1)} (target: at least 6)
CPU used              ${((nodes + harness) / ms).toFixed(2)} processors, by the nodes and the harness
harness and agents    ${share(harness + agents)} of that (target: under 8%)
                      harness ${share(harness)}, agents and their child processes ${share(agents)}
history               ${Math.round(bytes / pods)} bytes a lifecycle (target: under 4096)
harness memory        ${peak} MiB at its peak (target: under 300 MB)`);
}

/** By how much each reading grows in that time. */
async function usedIn(observed: ObservedCluster, ms: number) {
  const before = await reading(observed);
  await sleep(ms, undefined, { signal });
  const used = await reading(observed);
  for (const name of Object.keys(used) as (keyof typeof used)[]) used[name] -= before[name];
  return used;
}

/** Times are in milliseconds. */
async function reading({ cluster, recording, recorder }: ObservedCluster) {
  const { user, system } = process.cpuUsage();
  const [ms, bytes, harness] = [performance.now(), recorder.history.bytes, (user + system) / 1000];
  const found = { ms, pods: gone, bytes, harness, nodes: 0, agents: 0 };
  for (const { name } of [cluster.controlPlane, ...cluster.workers]) {
    const { stdout, stderr } = await recording.agent(name).run({ argv: ['sh', '-c', CPU_TIMES] });
    const [node, agent] = stdout.split('\n').map(Number);
    if (!node || !agent) throw new Error(`Cannot read the CPU time of ${name}: ${stderr}`);
    found.nodes += node / 1e6;
    found.agents += agent * MS_PER_TICK;
  }
  return found;
}
