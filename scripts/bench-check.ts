// The speed and memory of `check`, against merely unzipping and parsing the same history. It needs no cluster.
// It makes two histories, one ten times the other, and also measures any run's folder that it is given.
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import prettyMs from 'pretty-ms';
import type { Event } from '../harness/history/events.ts';
import { packageRoot } from '../harness/package.ts';
import { bytesIn, size } from '../harness/soak/disk.ts';
import { lifecycle, save, tick } from '../test/history/synthetic.ts';

const PODS = 3000;
/** What two processors can churn. */
const PODS_PER_SECOND = 2;
const LIFE_MS = 12_000;
const WEEK_MS = 7 * 24 * 3600_000;
const TRIES = 3;

const UNZIP_AND_PARSE = `
  const { createReadStream, readdirSync } = require('node:fs'), { createGunzip, constants } = require('node:zlib');
  (async (folder, t) => {
    for (const name of readdirSync(folder).sort()) {
      const gunzip = createGunzip({ chunkSize: 1 << 17, finishFlush: constants.Z_SYNC_FLUSH });
      let rest = '';
      for await (const text of createReadStream(folder + '/' + name).pipe(gunzip).setEncoding('utf8')) {
        const lines = (rest + text).split('\\n');
        rest = lines.pop();
        for (const line of lines) t = JSON.parse(line).t;
      }
    }
    console.log(t);
  })(process.argv[1]);`;
const TELL_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

console.log(
  `${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}. Times are processor time, the least of ${TRIES} tries.`,
);
const scratch = await mkdtemp(join(tmpdir(), 'kube-teardown-bench-'));
try {
  const idle = await save(join(scratch, 'idle'), churned(0));
  const startUp = { parse: (await parse(idle)).ms, check: (await check(idle)).ms };
  console.log(
    `Starting up, which is taken off below: ${prettyMs(startUp.parse)} to parse, ${prettyMs(startUp.check)} to check.`,
  );
  for (const pods of [PODS, 10 * PODS])
    await compare(`${pods} made-up pods`, await save(join(scratch, `${pods}`), churned(pods)), startUp);
  for (const folder of process.argv.slice(2)) await compare(folder, join(folder, 'history'), startUp);
} finally {
  await rm(scratch, { recursive: true });
}

async function compare(title: string, history: string, startUp: { parse: number; check: number }): Promise<void> {
  const [parsed, checked, bytes] = [await parse(history), await check(history), await bytesIn(history)];
  const [parseMs, checkMs] = [parsed.ms - startUp.parse, checked.ms - startUp.check];
  const lasted = Number(parsed.stdout);
  console.log(`\n${title}: ${prettyMs(lasted, { unitCount: 2 })} of history, ${size(bytes)} on disk`);
  console.log(`  unzip and parse  ${prettyMs(parseMs)}, ${size(parsed.memory)} of memory`);
  console.log(`  check            ${prettyMs(checkMs)}, ${size(checked.memory)} of memory`);
  console.log(`  relative speed   ${(parseMs / checkMs).toFixed(2)} (target: at least 0.33)`);
  console.log(
    `  seven such days  ${size((bytes * WEEK_MS) / lasted)} on disk, ${prettyMs((checkMs * WEEK_MS) / lasted, { unitCount: 2 })} to check`,
  );
}

function parse(history: string) {
  return timed(['--eval', UNZIP_AND_PARSE, history]);
}

function check(history: string) {
  return timed([join(packageRoot, 'dist/harness/cli/main.js'), 'check', history]);
}

async function timed(argv: string[]) {
  const tries = [];
  while (tries.length < TRIES) {
    const { stdout, stderr } = await execa(process.execPath, ['--import', TELL_USAGE, ...argv], { reject: false });
    if (!stderr.startsWith('{')) throw new Error(stderr);
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr) as NodeJS.ResourceUsage;
    tries.push({ ms: (userCPUTime + systemCPUTime) / 1000, memory: maxRSS * 1024, stdout });
  }
  return tries.sort((a, b) => a.ms - b.ms)[0]!;
}

/** One cluster throughout, so that whatever the judge failed to forget would show. */
function* churned(pods: number): Generator<Event> {
  const cluster = {
    name: 'bench',
    kubernetes: 'v1.34.3',
    runtime: 'none',
    createdAt: '',
    nodes: [],
    settings: [],
    flags: [],
  };
  yield { t: 0, kind: 'cluster', ...cluster };
  yield { t: 0, kind: 'begin', run: 'soak', scenario: 'soak', attempt: 1, again: [], catchAll: true };
  let pending: Event[] = [];
  let t = 0;
  for (let made = 0; made < pods || pending.length > 0; t += 1000) {
    for (let index = 0; index < PODS_PER_SECOND && made < pods; index++, made++) {
      const plan = { name: `pod-${made}`, namespace: 'bench', node: `worker-${index}` };
      pending.push(...lifecycle({ ...plan, start: t, deleteAt: t + LIFE_MS }));
    }
    yield tick(t);
    yield* pending.filter((event) => event.t < t + 1000).sort((a, b) => a.t - b.t);
    pending = pending.filter((event) => event.t >= t + 1000);
  }
  yield { t, kind: 'end', run: 'soak', outcome: 'completed' };
  yield { t, kind: 'close' };
}
