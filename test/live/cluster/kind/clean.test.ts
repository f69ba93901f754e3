import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { claimUnused } from '../../../../harness/live/cluster/kind/claim.ts';
import { cleanClusters } from '../../../../harness/live/cluster/kind/clean.ts';
import { writeTree } from '../../../../harness/live/cluster/kind/host/files.ts';
import { listRecords, saveRecord } from '../../../../harness/live/cluster/kind/host/record.ts';
import { ownerFor } from '../../../../harness/live/host/process.ts';
import { kindProvider } from '../../../../harness/live/cluster/kind/start.ts';
import { suite } from '../../../support/test.ts';
import { fakeHost, quiet, recordOf } from './fake-host.ts';

const test = suite('owning and cleaning clusters');

async function clean() {
  const outcomes: Record<string, string> = {};
  for await (const { name, outcome } of cleanClusters(quiet)) outcomes[name] = outcome;
  return outcomes;
}

const names = async () => (await listRecords()).map(({ name }) => name);

test("removes kept and orphaned clusters, and leaves a live run's", async (context) => {
  const host = await fakeHost(context, { podman: 'case "$*" in ps*kt-000a-0123456789ab) echo container-a ;; esac' });
  const child = spawn('sleep', ['60']);
  const killed = ownerFor(child.pid);
  child.kill('SIGKILL');
  await once(child, 'exit');
  await saveRecord(recordOf('kt-000a'));
  await saveRecord(recordOf('kt-000b', { owner: killed }));
  await saveRecord(recordOf('kt-000c', { owner: { pid: process.pid, started: 'before this process had the id' } }));
  await saveRecord(recordOf('kt-000d', { owner: ownerFor() }));

  assert.deepEqual(await clean(), {
    'kt-000a': 'removed',
    'kt-000b': 'removed',
    'kt-000c': 'removed',
    'kt-000d': 'in use',
  });
  assert.deepEqual(await names(), ['kt-000d']);
  const calls = await host.calls();
  const removals = calls.filter((call) => call.includes(' rm '));
  assert.deepEqual(removals, ['podman rm --force --volumes --time=0 container-a']);
  assert.ok(!calls.some((call) => call.includes('kt-000d')));
});

test('removes a folder that never got its record, and tells of a record that is damaged', async (context) => {
  const { home } = await fakeHost(context);
  await writeTree(home, { 'state/kt-000a/cluster.json.new': '{', 'state/kt-000b/cluster.json': '{', 'state/mine': '' });
  assert.deepEqual(await clean(), { 'kt-000b': 'failed' });
  assert.deepEqual(await readdir(join(home, 'state')), ['kt-000b', 'mine']);
});

test('a cluster is claimed by one run only, and the smallest goes first', async (context) => {
  await fakeHost(context);
  await saveRecord(recordOf('kt-000a', { workers: 8 }));
  await saveRecord(recordOf('kt-000b', { workers: 2 }));
  assert.equal((await claimUnused(() => true, quiet))?.name, 'kt-000b');
  const rivals = await Promise.all([1, 2, 3].map(() => claimUnused(() => true, quiet)));
  assert.deepEqual(
    rivals.flatMap((record) => record?.name ?? []),
    ['kt-000a'],
  );
});

const DEAD = { pid: process.pid, started: 'long ago' };
const takeOver = (owner = DEAD) => kindProvider({ choices: {}, flags: [] }).takeOver([owner], quiet);

test("takes over a dead process's cluster that runs, once, and nobody else's", async (context) => {
  await fakeHost(context, { podman: 'echo true' });
  await saveRecord(recordOf('kt-000a', { owner: DEAD }));
  await saveRecord(recordOf('kt-000b', { owner: { ...DEAD, started: 'longer ago' } }));
  assert.deepEqual(
    (await takeOver()).flatMap(({ workers }) => workers.map(({ name }) => name)),
    ['kt-000a-worker', 'kt-000a-worker2'],
  );
  assert.deepEqual(await takeOver(), []);
  await assert.rejects(takeOver(ownerFor()), /kt-000a is in use/);
});

test('clears away an orphan whose control plane is gone', async (context) => {
  await fakeHost(context, { podman: '[ "$1" != container ] || { echo "no such container" >&2; exit 125; }' });
  await saveRecord(recordOf('kt-000a', { owner: DEAD }));
  assert.deepEqual([await takeOver(), await names()], [[], []]);
});

test.run();
