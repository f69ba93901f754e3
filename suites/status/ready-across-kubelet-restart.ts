import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'status/ready-across-kubelet-restart',
  title: 'A Ready pod whose probe is slow stays Ready when the kubelet restarts',
  references: ['https://github.com/kubernetes/kubernetes/issues/100277'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], pods, faults, witness }) {
    const pod = await pods.start({
      on: node,
      readiness: { result: 'passes' },
      edit: ({ containers: [main] }) => (main!.readinessProbe!.exec = { command: ['sleep', '3'] }),
    });
    const { state } = pod;
    await witness('the pod is Ready', () => state.record!.ready === true);
    await faults.restartKubelet(node);
    await witness('the new kubelet has probed it, and it is Ready', () => {
      const passedAt = Math.max(...state.containers.map(({ readiness }) => readiness?.passedAt ?? -Infinity));
      return passedAt > state.node!.kubeletRestartedAt && state.record!.ready === true;
    });
    await pod.keptAsItIs();
  },
});
