import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/cni-del-fails',
  title: 'A CNI DEL that failed is tried again',
  references: ['https://github.com/cri-o/cri-o/pull/9301'],
  tags: ['slow'],
  workers: 1,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node });
    const del = await faults.failCni(node, 'DEL', pod);
    await pod.delete();
    await del.caught();
    await del.heal();
    await pod.settled();
    await pod.addressesFreed();
  },
});
