import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/static-pod-removed',
  title: 'A static pod whose manifest is removed gets its grace',
  references: ['https://kubernetes.io/docs/tasks/configure-pod-container/static-pod/'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 25,
  async run({ workers: [node], pods }) {
    const { mirror, removeManifest } = await pods.startStatic(node, { behaviour: 'stubborn', grace: 8 });
    await removeManifest();
    await mirror.signalled();
    await mirror.exited();
    await mirror.gone();
  },
});
