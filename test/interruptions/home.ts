// A KUBE_TEARDOWN_HOME of a test's own, so that its `clean` can see no other cluster and no other build.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { cacheFolder } from '../../harness/live/cluster/kind/host/folders.ts';
import { packageRoot } from '../../harness/package.ts';
import { leftoversOf, tracesOf, type Traces } from './leftovers.ts';

const MAIN = join(packageRoot, 'dist/harness/cli/main.js');
const SCENARIO = 'test/interruptions/scenario.ts';

export type Home = Awaited<ReturnType<typeof newHome>>;
export type Run = ReturnType<Home['run']>;

/** Its cache has links to what the usual one has finished. */
export async function newHome() {
  const path = await mkdtemp(join(tmpdir(), 'kt-'));
  for (const folder of ['cache', 'tmp']) await mkdir(join(path, folder));
  for (const name of await readdir(cacheFolder())) {
    if (/-[0-9a-f]{12}$/.test(name)) await symlink(join(cacheFolder(), name), join(path, 'cache', name));
  }
  const traces: Traces = { home: path, clusters: new Set(), containers: new Set() };
  const running = new Set<ReturnType<typeof cli>>();
  let runs = 0;

  function cli(args: string[], env = {}) {
    // tsx would keep a cache in TMPDIR.
    const ours = { KUBE_TEARDOWN_HOME: path, TMPDIR: join(path, 'tmp'), TSX_DISABLE_CACHE: '1' };
    const options = {
      cwd: packageRoot,
      env: { ...ours, ...env },
      all: true,
      reject: false,
      forceKillAfterDelay: false,
    } as const;
    return execa(process.execPath, [MAIN, ...args], options);
  }

  function run(flags: string[] = [], env = {}) {
    const out = join(path, `run-${++runs}`);
    const child = cli(['run', SCENARIO, '--out', out, ...flags], { ...env, OUT: out });
    running.add(child);
    let printed = '';
    const cluster = () => /\bkt-[0-9a-f]{4}\b/.exec(printed.replaceAll(path, ''))?.[0] ?? '';
    child.all.on('data', (text) => {
      printed += String(text);
      if (cluster()) traces.clusters.add(cluster());
    });
    const ended = child.then((result) => (running.delete(child), result));

    async function prints(pattern: RegExp) {
      while (!pattern.test(printed)) {
        assert.ok(running.has(child), `It ended without printing ${pattern}:\n${printed}`);
        await Promise.race([once(child.all, 'data'), ended]);
      }
    }

    return {
      out,
      ended,
      cluster,
      prints,
      hasEnded: () => !running.has(child),
      kill: (signal: NodeJS.Signals) => child.kill(signal),
      goOn: () => child.stdin.on('error', () => {}).write('\n'),
      async reaches(place: string) {
        await prints(new RegExp(`^reached ${place}$`, 'm'));
        await tracesOf(traces);
      },
    };
  }

  async function clean() {
    await tracesOf(traces);
    const { exitCode, all } = await cli(['clean']);
    assert.equal(exitCode, 0, all);
    return all;
  }

  async function reset() {
    for (const child of running) child.kill('SIGKILL');
    await Promise.all(running);
    await clean();
  }

  /** If it cannot clean, the folder stays: it has the records. */
  async function remove() {
    await reset();
    await rm(path, { recursive: true });
  }

  return { path, cli, run, clean, reset, remove, leftovers: () => leftoversOf(traces) };
}
