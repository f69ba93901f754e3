import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/kubelet-restart-while-terminating',
  title: 'A restarted kubelet finishes a termination that it had begun',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  workers: 1,
  usualSeconds: 20,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node, behaviour: 'stubborn', grace: 15 });
    await pod.delete();
    await pod.signalled();
    await faults.restartKubelet(node);
    await pod.stillRunning();
    await pod.settled();
  },
});
