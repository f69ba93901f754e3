import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/force-delete-stop-fails',
  title: "A force-deleted pod's failed stop is tried again",
  references: ['https://github.com/kubernetes/kubernetes/issues/113145'],
  workers: 1,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node });
    const unavailable = await faults.catchCalls(node, {
      methods: ['StopContainer', 'StopPodSandbox'],
      pod,
      action: { do: 'answer', code: 'Unavailable' },
    });
    await pod.forceDelete();
    await unavailable.caught(2);
    // The deletion is two updates, and the second may bring one more try. That is over once a later pod runs.
    await pods.start({ on: node });
    await unavailable.heal();
    await pod.settled();
  },
});
