import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/cni-undo-fails',
  title: 'No address leaks when CNI ADD fails half way, and so does the DEL that undoes it',
  references: ['https://github.com/containerd/containerd/issues/12130'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 200,
  async run({ workers: [node], namespace, pods, faults }) {
    const named = { namespace: namespace.name, name: 'networked' };
    const add = await faults.failCni(node, 'ADD', named);
    const del = await faults.failCni(node, 'DEL', named);
    const pod = await pods.create({ on: node, name: named.name });
    await add.caught();
    await del.caught();
    await add.heal();
    await del.heal();
    await pod.running();
    await pod.delete();
    await pod.settled();
    await pod.addressesFreed();
  },
});
