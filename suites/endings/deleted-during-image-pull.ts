import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/deleted-during-image-pull',
  title: 'A pod that is deleted while it waits for its image never starts',
  references: ['https://github.com/kubernetes/kubernetes/issues/125050'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 35,
  async run({ workers: [node], pods, faults, witness }) {
    const slowPull = await faults.catchCalls(node, { methods: ['ImageStatus'], action: { do: 'hold' } });
    const pod = await pods.create({ on: node, behaviour: 'stubborn', grace: 5 });
    await witness('the pod has a sandbox', () => pod.state.containers.length > 0);
    await slowPull.caught();
    await pod.delete();
    await pod.pastItsGrace({ secondsAgo: 15 });
    await slowPull.heal();
    await pod.gone();
  },
});
