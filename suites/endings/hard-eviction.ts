import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/hard-eviction',
  title: 'A hard eviction allows a pod no grace',
  references: [
    'https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/#hard-eviction-thresholds',
    'https://github.com/kubernetes/kubernetes/issues/115819',
  ],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], pods, faults }) {
    // Under memory pressure, a restarted kubelet would turn away a pod with no requests.
    const pod = await pods.start({ on: node, behaviour: 'stubborn', grace: 40, requests: { cpu: '1m' } });
    await faults.configureKubelet(node, { evictionHard: { 'memory.available': '99.99%' } });
    await pod.warned('Evicted');
    await pod.exited();
    await pod.finished();
  },
});
