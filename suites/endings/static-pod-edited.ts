import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/static-pod-edited',
  title: 'An edited static pod starts only when the old one has stopped',
  references: ['https://github.com/kubernetes/kubernetes/issues/97722'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 45,
  async run({ workers: [node], pods }) {
    const { mirror: old, editManifest } = await pods.startStatic(node, { behaviour: 'stubborn', grace: 20 });
    const edited = await editManifest({ behaviour: 'polite' });
    await edited.running();
    await old.exited();
  },
});
