import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/preemption-stop-fails',
  title: 'A stop that fails once while the kubelet preempts a pod is soon tried again',
  references: ['https://github.com/kubernetes/kubernetes/issues/78405'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 110,
  async run({ workers: [node], pods, faults }) {
    const victim = await pods.start({ on: node, large: true, grace: 60 });
    const stop = await faults.catchCalls(node, {
      methods: ['StopPodSandbox'],
      pod: victim,
      times: 1,
      action: { do: 'answer', code: 'Unavailable' },
    });
    const critical = await pods.create({ on: node, large: true, priorityClass: 'system-node-critical' });
    await stop.caught();
    await victim.finished();
    await critical.running();
  },
});
