import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/finished-pod-kubelet-restart',
  title: 'A pod that has succeeded stays so when the kubelet restarts',
  references: ['https://github.com/kubernetes/kubernetes/issues/126341'],
  workers: 1,
  async run({ workers: [node], pods, nodes, faults }) {
    const label = await nodes.label(node);
    // By the time that this runs, the kubelet has heard of the label.
    await pods.start({ on: node, name: 'earlier' });
    const pod = await pods.create({ behaviour: 'succeeds', nodeSelector: label.selector });
    await pod.succeeded();
    await label.heal();
    await faults.restartKubelet(node);
    // The kubelet admits pods, and reports on them, in order.
    await pods.start({ on: node, name: 'later' });
  },
});
