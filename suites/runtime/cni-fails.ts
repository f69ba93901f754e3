import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/cni-fails',
  title: 'No address leaks when CNI ADD fails half way and CNI DEL fails',
  references: ['https://www.cni.dev/docs/spec/'],
  workers: 1,
  usualSeconds: 20,
  async run({ workers: [node], namespace, pods, faults }) {
    const named = { namespace: namespace.name, name: 'networked' };
    const add = await faults.failCni(node, 'ADD', named);
    const pod = await pods.create({ on: node, name: named.name });
    await add.caught();
    await add.heal();
    await pod.running();
    const del = await faults.failCni(node, 'DEL', pod);
    await pod.delete();
    await del.caught();
    await del.heal();
    await pod.settled();
    await pod.addressesFreed();
  },
});
