import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/runtime-restart-while-terminating',
  title: 'A termination is finished after the runtime restarts under it',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  workers: 1,
  usualSeconds: 35,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node, behaviour: 'stubborn', grace: 15 });
    await pod.delete();
    await pod.signalled();
    // An orderly restart of CRI-O would wait for the stop to end.
    await faults.killRuntime(node);
    await pod.stillRunning();
    await pod.settled();
  },
});
