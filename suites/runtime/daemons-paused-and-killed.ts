import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/daemons-paused-and-killed',
  title: 'Terminations finish after the kubelet and the runtime are each paused, stopped and killed',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 55,
  async run({ workers: [node], pods, faults }) {
    for (const suspend of [faults.pauseKubelet, faults.pauseRuntime, faults.stopRuntime]) {
      const pod = await pods.start({ on: node });
      const outage = await suspend(node);
      await pod.delete();
      await pod.terminating();
      await pod.stillRunning();
      await outage.heal();
      await pod.settled();
    }
    for (const kill of [faults.killKubelet, faults.killRuntime]) {
      const pod = await pods.start({ on: node, behaviour: 'stubborn', grace: 5 });
      await pod.delete();
      await pod.signalled();
      await kill(node);
      await pod.settled();
    }
  },
});
