import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/sandbox-killed',
  title: 'A pod whose sandbox was killed leaves neither sandbox behind',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  workers: 1,
  disturbs: 0,
  async run({ pods, faults }) {
    const pod = await pods.start();
    await faults.killSandbox(pod);
    await pod.restarted();
    await pod.delete();
    await pod.settled();
  },
});
