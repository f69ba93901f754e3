// Mutation testing of the judge: `mutation.ts [--sample N|all] [--seed TEXT] [PATH...]`, after `make mutation`'s set-up.
// Stryker's own front end cannot sample, so its instrumenter and its command runner are called directly. The mutants go
// into a bundle in a temporary folder, never into the sources.
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';
import { messageOf, UsageError } from '../harness/errors.ts';

const STRYKER = 'node_modules/.cache/stryker/node_modules/@stryker-mutator';
const JUDGE = ['kubernetes', 'world', 'invariants', 'mechanisms', 'judge'].map((name) => `harness/judging/${name}`);
const TESTS = /^test\/(judging\/(?!report\/).*|live\/modes\/.*\/recorded)\.test\.ts$/;
/** Most strings are wording. Where one is compared, the comparison has mutants of its own. */
const LEFT_OUT = ['StringLiteral'];
/** A loop is told by CPU time, which a busy host does not use up. */
const cpuLimit = (usualSeconds: number) => Math.ceil(10 + 3 * usualSeconds);

/** A mutant cannot fill the host, and the judge's short-lived objects are collected less often. */
const HEAP = '--max-old-space-size=1024 --min-semi-space-size=32 --max-semi-space-size=32';

/** Stands in for uvu, which cannot stop at the first failed test. A run that ends in any other way writes no outcome. */
const RUNNER = `
import { writeFileSync } from 'node:fs';
const end = (outcome) => (writeFileSync(process.env.OUTCOME, JSON.stringify(outcome)), process.exit());
const stryker = (globalThis.__stryker__ = {});
const files = process.argv.slice(2).map((name) => ({ name, tests: [] }));
for (const { name, tests } of files) {
  globalThis.uvuSuite = (added = []) =>
    Object.assign((_, body) => added.push(body), { run: () => tests.push(...added), skip() {} });
  await import('./' + name.replace(/ts$/, 'mjs'));
  if (tests.length === 0) throw new Error(name + ' runs no test');
  if (stryker.activeMutant) await run(name, tests);
}
const seconds = {};
if (!stryker.activeMutant) for (const { name, tests } of files) seconds[name] = await run(name, tests);
end({ status: 'survived', seconds, coverage: stryker.mutantCoverage });

async function run(name, tests) {
  const before = process.cpuUsage();
  stryker.currentTestId = name;
  try {
    for (const test of tests) await test();
  } catch (error) {
    if (!stryker.activeMutant || error.message.startsWith('Still running after')) throw new Error(name, { cause: error });
    end({ status: 'killed' });
  }
  return process.cpuUsage(before).user / 1e6;
}`;

type Position = { line: number; column: number };
type Mutant = { id: string; fileName: string; location: { start: Position; end: Position }; replacement: string };
type Instrumented = { files: { name: string; content: string }[]; mutants: (Mutant & { status?: 'Ignored' })[] };
type Coverage = { static: Record<string, number>; perTest: Record<string, Record<string, number>> };
type Status = 'killed' | 'looped' | 'survived' | 'unreached' | 'undecided';
type Outcome = { status: Status; seconds?: Record<string, number>; coverage?: Coverage };

const scratch = mkdtempSync(join(tmpdir(), 'kt-mutation-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
await measure().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

async function measure() {
  const options = { sample: { type: 'string', default: '300' }, seed: { type: 'string', default: '1' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (!/^([1-9]\d*|all)$/.test(values.sample))
    throw new UsageError(`The sample is a number of mutants or "all", got "${values.sample}"`);
  const paths = [...new Set((positionals.length > 0 ? positionals : JUDGE).flatMap(filesAt))];
  const sources = new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
  const all = (await instrument(sources)).mutants.filter(({ status }) => status !== 'Ignored');
  if (all.length === 0) throw new UsageError(`There is nothing to mutate in ${positionals.join(', ')}`);
  const sample = draw(all, values.sample === 'all' ? all.length : Number(values.sample), values.seed);
  console.log(`${sample.length} of ${all.length} mutants in ${sources.size} files, seed ${values.seed}`);

  // Instrumented code is slower, so only the sample's own stretches of it are. That numbers the mutants anew.
  const { files, mutants } = await instrument(sources, sample);
  const ids = new Map(mutants.map((mutant) => [keyOf(mutant), mutant.id]));
  // bare-host.ts starts the built command, which has no mutant in it.
  const tests = filesAt('test').filter((path) => TESTS.test(path) && !readFileSync(path).includes('/bare-host.ts'));
  if (tests.length === 0) throw new Error(`No test file matches ${TESTS}`);
  await bundle(tests, files);
  const { seconds, coverage } = await runTests(tests, 'unlimited');
  if (!seconds) throw new Error(`The tests fail with no mutant:\n${readFileSync(join(scratch, 'log'), 'utf8')}`);

  const counts = { killed: 0, looped: 0, survived: 0, unreached: 0, undecided: 0 };
  const decide = async (mutant: Mutant) => {
    const id = ids.get(keyOf(mutant))!;
    const mirrors = (test: string) => Number(basename(test, '.test.ts') === basename(mutant.fileName, '.ts'));
    const reaching = tests
      .filter((test) => coverage?.static[id] ?? coverage?.perTest[test]?.[id])
      .sort((a, b) => mirrors(b) - mirrors(a) || seconds[a]! - seconds[b]!);
    const limit = cpuLimit(reaching.reduce((sum, test) => sum + seconds[test]!, 0));
    const status = reaching.length > 0 ? (await runTests(reaching, limit, id)).status : 'unreached';
    counts[status]++;
    if (status !== 'killed') console.log(`${status.padEnd(9)} ${describe(mutant, sources.get(mutant.fileName)!)}`);
  };
  const queue = sample.values();
  const lanes = Array.from({ length: availableParallelism() }, async () => {
    for (const mutant of queue) await decide(mutant);
  });
  await Promise.all(lanes);
  const [caught, decided] = [counts.killed + counts.looped, sample.length - counts.undecided];
  const tally = Object.entries(counts).map(([status, count]) => `${count} ${status}`);
  if (decided === 0) throw new Error('No mutant was decided, so there is no score');
  console.log(`score ${((100 * caught) / decided).toFixed(1)}% (${caught} of ${decided}): ${tally.join(', ')}`);
}

function filesAt(path: string) {
  if (!existsSync(path)) throw new UsageError(`There is no file or folder at ${path}`);
  const names = statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: 'utf8' }) : [''];
  return names.flatMap((name) => (join(path, name).endsWith('.ts') ? relative('.', join(path, name)) : [])).sort();
}

async function instrument(sources: Map<string, string>, only?: Mutant[]): Promise<Instrumented> {
  const { Instrumenter } = await import(resolve(STRYKER, 'instrumenter/dist/src/index.js'));
  const files = [...sources].map(([name, content]) => {
    const ranges = only?.filter(({ fileName }) => fileName === name).map(({ location }) => location);
    return { name, content, mutate: ranges ?? true };
  });
  const silent = { debug() {}, info() {}, warn() {}, isDebugEnabled: () => false };
  return new Instrumenter(silent).instrument(files, { plugins: null, excludedMutations: LEFT_OUT, ignorers: [] });
}

function keyOf({ fileName, location: { start, end }, replacement }: Mutant) {
  return [fileName, start.line, start.column, end.line, end.column, replacement].join(':');
}

/** Those with the lowest hashes, so that a larger sample includes a smaller one. */
function draw(mutants: Mutant[], size: number, seed: string) {
  const hash = (mutant: Mutant) =>
    createHash('sha256')
      .update(`${seed}:${keyOf(mutant)}`)
      .digest('hex');
  const highest = mutants.map(hash).sort().slice(0, size).at(-1)!;
  return mutants.filter((mutant) => hash(mutant) <= highest);
}

async function bundle(tests: string[], instrumented: Instrumented['files']) {
  const load = ({ path }: { path: string }) => {
    const text = instrumented.find(({ name }) => resolve(name) === path)?.content ?? readFileSync(path, 'utf8');
    const contents = text
      // Fixtures are found from where the source is.
      .replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path)))
      // Stryker counts coverage in every run, and only the first needs it.
      .replace('function cover() {', '$& if (ns.activeMutant) return;');
    return { contents, loader: 'ts' as const };
  };
  writeFileSync(join(scratch, 'run.mjs'), RUNNER);
  writeFileSync(join(scratch, 'uvu.mjs'), 'export const suite = () => globalThis.uvuSuite();');
  await build({
    entryPoints: tests,
    outbase: '.',
    outdir: scratch,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    logLevel: 'silent',
    alias: { uvu: join(scratch, 'uvu.mjs') },
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
    plugins: [{ name: 'mutants', setup: (esbuild) => esbuild.onLoad({ filter: /\.ts$/ }, load) }],
  });
}

async function runTests(tests: string[], cpuSeconds: number | 'unlimited', id?: string): Promise<Outcome> {
  const { CommandTestRunner } = await import(resolve(STRYKER, 'core/dist/src/test-runner/command-test-runner.js'));
  const outcome = `outcome-${id}`;
  const command = `echo '{"status":"undecided"}' >${outcome}; ulimit -c 0; ulimit -St ${cpuSeconds}
    OUTCOME=${outcome} TMPDIR=$PWD node ${HEAP} run.mjs '${tests.join("' '")}' >log 2>&1
    [ "$(kill -l $?)" = XCPU ] && echo '{"status":"looped"}' >${outcome}`;
  const runner = new CommandTestRunner(scratch, { commandRunner: { command }, testFiles: [] });
  const { errorMessage } = await (id === undefined ? runner.dryRun() : runner.mutantRun({ activeMutant: { id } }));
  if (errorMessage) throw new Error(errorMessage);
  return JSON.parse(readFileSync(join(scratch, outcome), 'utf8')) as Outcome;
}

function describe({ fileName, location: { start, end }, replacement }: Mutant, source: string) {
  const lines = source.split('\n').slice(start.line, end.line + 1);
  const original = [...lines.slice(0, -1), lines.at(-1)!.slice(0, end.column)].join('\n').slice(start.column);
  const [from, to] = [original, replacement].map((code) => code.replace(/\s+/g, ' ').replace(/^(.{140}).+/, '$1…'));
  return `${fileName}:${start.line + 1}:${start.column + 1}  ${from}  ->  ${to}`;
}
