// The speed and memory of `check`, against merely unzipping and parsing the same history. It needs no cluster.
// It takes a run's folder, and repeats that real history to two sizes, one ten times the other.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import type { Event } from '../harness/history/events.ts';
import { bytesIn, size } from '../harness/live/modes/soak/disk.ts';
import { load, save } from '../test/history/synthetic.ts';
import { HOST, MAIN, timedNode, type Timing } from './timed-node.ts';

const EVENTS = 200_000;
/** Ids that are this early belong to the cluster, and stay the same in each copy. */
const FIRST_LISTS_MS = 3000;
/** A uid, a short container id, or the random end of a name. Never a JSON number. */
const ID = /(?<![:.])\b(?:[0-9a-f]{8}(?=-[0-9a-f]{4}-)|[0-9a-f]{13}\b|[0-9a-f]{10}\b)/g;
const ONLY_ONCE = ['cluster', 'begin', 'resume', 'witness', 'end', 'close'];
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

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Expected a run's output folder, such as that of bench-churn.ts --out DIR");
const recorded = await load(join(folder, 'history'));
const copies = Math.ceil(EVENTS / recorded.length);
console.log(`${HOST}. Processor time, the least of ${TRIES} tries.`);
const scratch = await mkdtemp(join(tmpdir(), 'kube-teardown-bench-'));
try {
  const idle = await race(0);
  const startUp = `${prettyMs(idle.parsed.processorMs)} to parse, ${prettyMs(idle.checked.processorMs)} to check`;
  console.log(`Starting up, which is taken off below: ${startUp}.`);
  for (const times of [copies, 10 * copies]) await compare(times, idle);
} finally {
  await rm(scratch, { recursive: true });
}

async function compare(times: number, idle: { parsed: Timing; checked: Timing }): Promise<void> {
  const { parsed, checked, bytes } = await race(times);
  const parseMs = parsed.processorMs - idle.parsed.processorMs;
  const checkMs = checked.processorMs - idle.checked.processorMs;
  const title = `${times} × ${recorded.length} events`;
  const lasted = Number(parsed.stdout);
  console.log(`\n${title}: ${prettyMs(lasted, { unitCount: 2 })} of history, ${size(bytes)} on disk`);
  console.log(`  findings         ${checked.stdout.match(/^VIOLATED|^KNOWN/m) ? 'some, which cost time' : 'none'}`);
  console.log(`  unzip and parse  ${prettyMs(parseMs)}, ${size(parsed.memory)} of memory`);
  console.log(`  check            ${prettyMs(checkMs)}, ${size(checked.memory)} of memory`);
  console.log(`  relative speed   ${(parseMs / checkMs).toFixed(2)} (target: at least 0.55)`);
  console.log(
    `  seven such days  ${size((bytes * WEEK_MS) / lasted)} on disk, ${prettyMs((checkMs * WEEK_MS) / lasted, { unitCount: 2 })} to check`,
  );
}

/** In turn, so that whatever else the machine is doing slows both alike. */
async function race(times: number) {
  const history = await save(join(scratch, `${times}`), repeated(times));
  const [parses, checks] = [[], []] as [Timing[], Timing[]];
  while (checks.length < TRIES) {
    parses.push(await timedNode(['--eval', UNZIP_AND_PARSE, history]));
    checks.push(await timedNode([MAIN, 'check', history]));
  }
  const least = (tries: Timing[]) => tries.sort((a, b) => a.processorMs - b.processorMs)[0]!;
  return { parsed: least(parses), checked: least(checks), bytes: await bytesIn(history) };
}

/** As one cluster, with new ids in each copy, so that whatever the judge failed to forget would show. */
function* repeated(times: number): Generator<Event> {
  const first = recorded.find(({ kind }) => kind === 'cluster')!;
  const length = recorded.at(-1)!.t - first.t + 1;
  const events = recorded.filter(({ kind, t }) => !ONLY_ONCE.includes(kind) && t >= first.t);
  const lasting = new Set(JSON.stringify(events.filter(({ t }) => t < first.t + FIRST_LISTS_MS)).match(ID));
  yield { ...first, t: 0 };
  yield { t: 0, kind: 'begin', run: 'soak', scenario: 'soak', attempt: 1, again: [], catchAll: true };
  for (let copy = 0; copy < times; copy++) {
    const renamed = (id: string) => (lasting.has(id) ? id : copy.toString(16).padStart(4, '0') + id.slice(4));
    for (const event of events)
      yield {
        ...(JSON.parse(JSON.stringify(event).replace(ID, renamed)) as Event),
        t: event.t - first.t + copy * length,
      };
  }
}
