import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'status/evicted-pod-exits-zero',
  title: 'A pod that is evicted for its storage is shown as evicted, although it exits 0 on SIGTERM',
  references: ['https://github.com/kubernetes/kubernetes/issues/141483'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 45,
  async run({ workers: [node], pods, faults, witness }) {
    const pod = await pods.start({ on: node, exceeds: 'storage', restartPolicy: 'Never' });
    // Otherwise the removal can win a race with the report, and the exit code is lost: kubernetes#122160.
    await faults.catchCalls(node, { methods: ['RemoveContainer'], pod, action: { do: 'hold' }, mayCatchNothing: true });
    await witness('the kubelet evicts the pod', () => pod.state.warnings.has('Evicted'));
    await pod.exited();
    await pod.finished();
  },
});
