import { basename } from 'node:path';
import { diskPool } from '../../harness/live/cluster/kind/disks.ts';
import { kubeconfigOf, nodeNames } from '../../harness/live/cluster/kind/host/record.ts';
import { containerNode } from '../../harness/live/cluster/kind/node/container.ts';
import { onPlainKind } from '../../scripts/plain-kind.ts';
import { suite } from '../support/test.ts';
import { watchesOf } from './watches.ts';

const test = suite('watch --kubeconfig on a real cluster', { timeoutMs: 1_500_000 });

test('passes ordinary work, reports faults and leaves nothing, with one clock 30 s off', async ({ folder, signal }) => {
  const monitor = { signal, progress: console.log };
  await onPlainKind({ ...monitor, kubernetes: '1.34.3', workers: 2 }, async (record) => {
    const { path } = await diskPool(containerNode(record, nodeNames(record)[0], monitor), record.id, []).take();
    const watches = watchesOf({ ...record, kubeconfig: kubeconfigOf(record), disk: basename(path) }, await folder());
    await watches.hand.makeNodesDiffer();
    await watches.prepare();
    await watches.hand.startWorkloads();
    await watches.leavesNothing();
    await watches.ordinaryWorkPasses();
    await watches.faultsAreReported();
  });
});

test.run();
