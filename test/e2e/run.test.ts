// The built command line against one real cluster, which the first test keeps and the last one removes.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { whyNoEngine } from '../../scripts/prepare-host.ts';
import { openHistory } from '../../harness/history/reader.ts';
import { packageRoot } from '../../harness/package.ts';
import { suite } from '../support/test.ts';

const tests = suite('run on a real cluster', { timeoutMs: 600_000 });
const noEngine = await whyNoEngine((line) => console.log(line));
const test = noEngine ? (title) => tests.skip(`${title}: ${noEngine}`) : tests;

// This changes nothing in Kubernetes, but keeps these tests from reusing a cluster that someone has kept.
const OWN_CLUSTER = ['--feature-gates', 'AllAlpha=false'];
const CELL = 'sweep/filesystem/before-stop-container/transient-error/other-node';
const scratch = await mkdtemp(join(tmpdir(), 'kt-'));
const cli = (...args) =>
  execa('node', ['dist/harness/cli/main.js', ...args], {
    cwd: packageRoot,
    reject: false,
    all: true,
    stdin: 'ignore',
  });
const resultsIn = async (name) => JSON.parse(await readFile(join(scratch, name, 'results.json'), 'utf8')).results;
const resultOf = async (id) => (await resultsIn('first')).find(({ scenario }) => scenario === id);
const violationOf = (result, id) => result.violations.find(({ invariant }) => invariant === id);

async function eventsIn(name) {
  const events = [];
  for await (const batch of (await openHistory(join(scratch, name, 'history'))).batches()) events.push(...batch);
  return events;
}

test('exits 1 when something is violated, and writes every report', async () => {
  const scenarios = ['termination/graceful-delete', 'volumes/busy-mount-kubelet-restart', 'test/e2e/planted.ts', CELL];
  const { exitCode, all } = await cli('run', ...scenarios, ...OWN_CLUSTER, '--keep', '--out', join(scratch, 'first'));
  assert.equal(exitCode, 1, all);
  for (const name of ['results.json', 'junit.xml', 'report.html', 'logs', 'kubeconfig']) {
    assert.ok(existsSync(join(scratch, 'first', name)), name);
  }
  assert.equal((await resultsIn('first')).length, 5, all);
});

test('passes a graceful delete', async () => {
  const { verdict, reason } = await resultOf('termination/graceful-delete');
  assert.equal(verdict, 'passed', reason);
});

test('finds the double mount of stock Kubernetes, and names its mechanism', async () => {
  const result = await resultOf('volumes/busy-mount-kubelet-restart');
  assert.equal(result.verdict, 'known', result.reason);
  const { mechanism, timeline } = violationOf(result, 'rwo-single-mount');
  assert.equal(mechanism, 'kubelet-restart-before-unstage');
  assert.match(timeline.map(({ text }) => text).join('\n'), /target is busy \(held by pid \d+, sleep/);
});

test("runs a sweep's cell by its id, and finds the grace that a failed stop forfeits", async () => {
  const result = await resultOf(CELL);
  assert.equal(result.verdict, 'known', result.reason);
  assert.equal(violationOf(result, 'grace-period-honoured').mechanism, 'failed-stop-forfeits-grace');
});

test("catches a mount made behind Kubernetes' back, and excuses it by no mechanism", async () => {
  const result = await resultOf('planted/stray-mount');
  assert.equal(result.verdict, 'violated', result.reason);
  assert.equal(violationOf(result, 'rwo-single-mount').mechanism, undefined);
});

test('catches a pod that a finalizer keeps Terminating, and names the finalizer', async () => {
  const result = await resultOf('planted/finalizer');
  assert.equal(result.verdict, 'violated', result.reason);
  assert.ok(violationOf(result, 'pod-leaves-terminating').message.includes('finalizer kube-teardown.test/hold'));
});

test('check gives the same results from the saved history', async () => {
  const { exitCode, all } = await cli('check', join(scratch, 'first'), '--out', join(scratch, 'again'));
  assert.equal(exitCode, 1, all);
  assert.deepEqual(await resultsIn('again'), await resultsIn('first'));
});

test('reuses the kept cluster, and on Ctrl-C heals, reports and removes it', async ({ defer }) => {
  defer(() => rm(scratch, { recursive: true, force: true }));
  const running = cli('run', 'nodes/partition', ...OWN_CLUSTER, '--out', join(scratch, 'second'));
  const landed = async () =>
    (await eventsIn('second').catch(() => [])).some(({ kind, stage }) => kind === 'fault' && stage === 'landed');
  while (running.exitCode === null && !(await landed())) await new Promise((resolve) => setTimeout(resolve, 500));
  running.kill('SIGINT');
  const { exitCode, all } = await running;
  assert.equal(exitCode, 130, all);

  const events = await eventsIn('second');
  const { name } = events.find(({ kind }) => kind === 'cluster');
  assert.equal(name, (await eventsIn('first')).find(({ kind }) => kind === 'cluster').name);
  assert.equal(events.findLast(({ kind }) => kind === 'fault').stage, 'healed');
  assert.equal((await resultsIn('second'))[0].verdict, 'inconclusive');
  for (const engine of ['podman', 'docker']) {
    const { stdout } = await execa(engine, ['ps', '--all', '--format={{.Names}}'], { reject: false });
    assert.ok(!(stdout ?? '').includes(name));
  }
  assert.ok(!existsSync(join(scratch, 'second', 'kubeconfig')));
});

tests.run();
