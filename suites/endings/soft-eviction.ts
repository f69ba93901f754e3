import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/soft-eviction',
  title: "A soft eviction allows a pod the lesser of its own grace and the kubelet's longest",
  references: [
    'https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/#soft-eviction-thresholds',
  ],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 50,
  async run({ workers: [node], pods, faults }) {
    // Under memory pressure, a restarted kubelet would turn away a pod with no requests.
    const shape = { on: node, behaviour: 'stubborn', requests: { cpu: '1m' } } as const;
    const both = await Promise.all([pods.start({ ...shape, grace: 40 }), pods.start({ ...shape, grace: 3 })]);
    await faults.configureKubelet(node, {
      evictionSoft: { 'memory.available': '99.99%' },
      evictionSoftGracePeriod: { 'memory.available': '5s' },
      evictionMaxPodGracePeriod: 8,
    });
    for (const pod of both) {
      await pod.warned('Evicted');
      await pod.exited();
      await pod.finished();
    }
  },
});
