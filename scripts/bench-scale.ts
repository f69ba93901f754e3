// Whether the judge keeps up with a large cluster, and in what memory: `bench-scale.ts [NODES [PODS [MINUTES]]]`.
import { knownIssuesFor } from '../harness/input/known-issues.ts';
import { Judge } from '../harness/judging/judge/judge.ts';
import { largeHistory } from './large-history.ts';
import { HOST } from './timed-node.ts';

const CHURN = 10;
const REPORT_EVERY_MS = 120_000;

const [nodes = 200, pods = 10_000, minutes = 6] = process.argv.slice(2).map(Number);
if (!globalThis.gc) throw new Error('Run it with node --expose-gc');
const judge = new Judge({ startedAt: new Date().toISOString(), knownIssues: await knownIssuesFor({}) });
const processorMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
const mebibytes = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MiB`;

console.log(
  `${HOST}. ${nodes} nodes and ${pods} pods, of which ${CHURN} are replaced each second. Making the events is counted in.`,
);
let last = { t: 0, ms: processorMs() };
for (const event of largeHistory({ nodes, pods, churn: CHURN, seconds: minutes * 60 })) {
  judge.take(event);
  if (event.kind !== 'begin' && (event.kind !== 'tick' || event.t % REPORT_EVERY_MS !== 0)) continue;
  const spent = processorMs() - last.ms;
  globalThis.gc();
  const cost =
    event.t === 0 ? `${(spent / 1000).toFixed(1)} s` : `${Math.round((100 * spent) / (event.t - last.t))}% of a core`;
  console.log(
    `  minute ${event.t / 60_000}: ${cost}, ${mebibytes(process.memoryUsage().heapUsed)} live, ${judge.world.pods.size} pods known`,
  );
  last = { t: event.t, ms: processorMs() };
}
const [result] = judge.results();
console.log(
  `${result!.verdict}: ${result!.reason}. At most ${mebibytes(process.resourceUsage().maxRSS * 1024)} resident.`,
);
process.exitCode = result!.verdict === 'passed' ? 0 : 1;
