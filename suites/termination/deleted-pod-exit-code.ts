import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/deleted-pod-exit-code',
  title: 'A pod that is deleted before it starts does not report exit code 0',
  references: ['https://github.com/kubernetes/kubernetes/issues/58711'],
  workers: 1,
  disturbs: 0,
  async run({ workers: [node], pods }) {
    const pod = await pods.create({ on: node, behaviour: 'never-starts', finalizer: true });
    await pod.stuckStarting();
    await pod.delete();
    await pod.heldOnlyByFinalizer();
    await pod.removeFinalizers();
    await pod.settled();
  },
});
