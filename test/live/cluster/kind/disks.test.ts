import assert from 'node:assert/strict';
import { attachedDisks, diskPool } from '../../../../harness/live/cluster/kind/disks.ts';
import { writeTree } from '../../../../harness/live/cluster/kind/host/files.ts';
import { suite } from '../../../support/test.ts';
import { failureOf } from './fake-host.ts';

const test = suite('disks');

/** Answers as the node's script does: the first candidate that is not mounted, or else a new device. */
function pool(attached: string[], mounted: string[]) {
  let next = 10;
  const run = async (argv: string[]) => {
    if (mounted.includes('broken')) throw new Error('the node is down');
    return `${argv.slice(5).find((name) => !mounted.includes(name)) ?? `loop${next++}`} 7:0`;
  };
  return diskPool({ run }, 'id', attached);
}

test('takes at the same time never share a disk, even one given back twice', async () => {
  const disks = pool(['loop1', 'loop2'], []);
  const first = await disks.take();
  disks.giveBack(first);
  disks.giveBack(first);
  const taken = await Promise.all(Array.from({ length: 6 }, () => disks.take()));
  assert.equal(new Set(taken.map(({ path }) => path)).size, 6);
});

test('a disk that was busy, or whose take failed, stays in the pool', async () => {
  const mounted = ['loop1'];
  const disks = pool(['loop1'], mounted);
  assert.equal((await disks.take()).path, '/dev/loop10');
  mounted[0] = 'broken';
  await failureOf(() => disks.take());
  mounted.pop();
  assert.equal((await disks.take()).path, '/dev/loop1');
});

test("a disk that is not the pool's is not taken in", async () => {
  const disks = pool([], []);
  disks.giveBack({ path: '/dev/loop0', device: '7:0' });
  assert.equal((await disks.take()).path, '/dev/loop10');
});

test("only devices backed by the cluster's own files count as its", async ({ folder }) => {
  const sysBlock = await folder();
  await writeTree(sysBlock, {
    'loop0/loop/backing_file': '/var/lib/snapd/snaps/core.snap\n',
    'loop1/loop/backing_file': '/lib/kube-teardown-disks/kt-000a-11-AbCdEf.img (deleted)\n',
    'loop2/loop/backing_file': '/lib/kube-teardown-disks/kt-000a-22-AbCdEf.img\n',
    'loop3/dev': '7:3\n',
  });
  assert.deepEqual(await attachedDisks('kt-000a-11', sysBlock), ['loop1']);
});

test.run();
