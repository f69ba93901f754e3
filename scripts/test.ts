// Runs the uvu test files, most in a process of their own: `test.ts [--unit] [--timeout SECONDS] [PATH...]`.
// uvu exits 0 in several ways that are not success, so a file is judged by the ledger that test/support/test.ts keeps.
import { mkdtemp, open, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { messageOf, UsageError } from '../harness/errors.ts';

const UNIT_FILE_SECONDS = 300;
const CLUSTER_FILE_SECONDS = 1800;
const CLEAN_UP_MS = 30_000;
const MAX_SIDE_BY_SIDE = 4;
/** These mostly wait. */
const CLUSTERS_SIDE_BY_SIDE = 2;
const ON_A_CLUSTER = 'test/e2e/';
/** Too slow for every change. */
const ONLY_WHEN_NAMED = /^test\/(interruptions|existing)\//;
/** Each of these takes less time than loading the judge, so a folder is one process. */
const SHARES_A_PROCESS = /^test\/(browser|judging\/(invariants|mechanisms|world|report|grid|kubernetes))\//;

interface Entry {
  state: 'registered' | 'passed' | 'failed' | 'skipped';
  id: number;
  title: string;
}

const totals = { passed: 0, failed: 0, skipped: 0 };
const scratch = await mkdtemp(join(tmpdir(), 'kt-tests-'));
try {
  await runAll();
} catch (error) {
  console.error(messageOf(error));
  totals.failed++;
} finally {
  await rm(scratch, { recursive: true, force: true });
}
console.log(`${totals.passed} passed, ${totals.failed} failed, ${totals.skipped} skipped`);
process.exitCode = totals.passed > 0 && totals.failed === 0 ? 0 : 1;

async function runAll() {
  const options = { unit: { type: 'boolean' }, timeout: { type: 'string' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const seconds = values.timeout === undefined ? undefined : Number(values.timeout);
  if (seconds !== undefined && !(seconds > 0)) throw new UsageError(`--timeout takes seconds, got "${values.timeout}"`);
  const found = await Promise.all((positionals.length > 0 ? positionals : ['test']).map(testFilesAt));
  const files = [...new Set(found.flat())].sort();
  const unit = files.filter((file) => !needsCluster(file));
  const groupOf = (file: string) => SHARES_A_PROCESS.exec(file)?.[0] ?? file;
  const queue = [...new Set(unit.map(groupOf))];
  const runGroup = (group: string) =>
    runFile(
      group,
      seconds ?? UNIT_FILE_SECONDS,
      unit.filter((file) => groupOf(file) === group),
    );
  await sideBySide(Math.min(availableParallelism(), MAX_SIDE_BY_SIDE), queue, runGroup);
  if (values.unit) return;
  const runCluster = (file: string) => runFile(file, seconds ?? CLUSTER_FILE_SECONDS);
  await sideBySide(
    CLUSTERS_SIDE_BY_SIDE,
    files.filter((file) => file.startsWith(ON_A_CLUSTER)),
    runCluster,
  );
  await sideBySide(
    1,
    files.filter((file) => ONLY_WHEN_NAMED.test(file)),
    runCluster,
  );
}

async function sideBySide(lanes: number, queue: string[], run: (each: string) => Promise<void>) {
  const lane = async () => {
    for (let next = queue.shift(); next; next = queue.shift()) await run(next);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

function needsCluster(file: string) {
  return file.startsWith(ON_A_CLUSTER) || ONLY_WHEN_NAMED.test(file);
}

async function testFilesAt(path: string) {
  const entry = await stat(path).catch(() => undefined);
  const inside = entry?.isDirectory() ? await readdir(path, { recursive: true }) : [''];
  const files = inside
    .map((name) => relative('.', join(path, name)))
    .filter((file) => file.endsWith('.test.ts') && !file.startsWith('test/fixtures/'))
    .filter((file) => !ONLY_WHEN_NAMED.test(file) || ONLY_WHEN_NAMED.test(`${relative('.', path)}/`));
  if (!entry || files.length === 0) throw new UsageError(`There is no *.test.ts file at ${path}`);
  return files;
}

async function runFile(file: string, seconds: number, members = [file]) {
  const folder = await mkdtemp(join(scratch, 'file-'));
  const [ledger, log] = [join(folder, 'ledger'), join(folder, 'log')];
  await writeFile(ledger, '');
  const handle = await open(log, 'w');
  // A file and not a pipe, which a process that the test left behind would hold open. Cluster tests are slow, so they are shown live.
  const output = needsCluster(file) ? 'inherit' : (handle.fd as 3);
  const imports = members.map((each) => `import ${JSON.stringify(`./${each}`)};`).join('');
  const entry = members.length > 1 ? ['--input-type=module', '--eval', imports] : members;
  const exit = await execa(process.execPath, ['--import', import.meta.resolve('tsx'), ...entry], {
    env: { KUBE_TEARDOWN_TEST_LEDGER: ledger },
    stdio: ['ignore', output, output],
    timeout: seconds * 1000,
    forceKillAfterDelay: CLEAN_UP_MS,
    reject: false,
  });
  await handle.close();
  const { passed, skips, failures } = judge(await readFile(ledger, 'utf8'));
  if (needsCluster(file) && process.env.CI === 'true')
    failures.push(...skips.splice(0).map((title) => `${title}: a cluster test may not be skipped under CI=true`));
  if (exit.timedOut && failures.length === 0) failures.push(`the file was still running after ${seconds} s`);
  if (exit.failed && failures.length === 0)
    failures.push(`the file ended with ${exit.signal ?? `code ${exit.exitCode}`}`);
  if (passed + skips.length + failures.length === 0)
    failures.push('the file registers no test with test/support/test.ts');

  const shown = failures.length > 0 ? (await readFile(log, 'utf8')).trimEnd() : '';
  const notes = [...failures.map((text) => `failed: ${text}`), ...skips.map((text) => `skipped: ${text}`)];
  const took = exit.timedOut ? `stopped after ${seconds} s` : `${(exit.durationMs / 1000).toFixed(1)} s`;
  console.log(`${failures.length > 0 ? 'FAIL' : 'ok  '}  ${file} (${passed} passed, ${took})`);
  for (const line of [...notes.map((note) => `      ${note}`), shown]) if (line) console.log(line);
  totals.passed += passed;
  totals.failed += failures.length;
  totals.skipped += skips.length;
}

function judge(ledger: string) {
  const entries = ledger
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as Entry);
  const latest = [...new Map(entries.map((entry) => [entry.id, entry])).values()];
  const titles = (wanted: Entry['state']) => latest.filter(({ state }) => state === wanted).map(({ title }) => title);
  const unfinished = titles('registered').map(
    (title) => `${title}: it never finished (no .run(), an early exit, or an await that never settles)`,
  );
  return { passed: titles('passed').length, skips: titles('skipped'), failures: [...titles('failed'), ...unfinished] };
}
