import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'namespaces/sandbox-removal-fails',
  title: "A namespace goes although its pod's sandbox cannot be removed",
  references: ['https://github.com/kubernetes/kubernetes/issues/97288'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  async run({ workers: [node], namespace, pods, faults }) {
    const pod = await pods.start({ on: node, grace: 5 });
    const failing = await faults.catchCalls(node, {
      methods: ['RemovePodSandbox'],
      pod,
      action: { do: 'answer', code: 'Unavailable' },
    });
    await namespace.delete();
    await failing.caught();
    await namespace.settled();
  },
});
