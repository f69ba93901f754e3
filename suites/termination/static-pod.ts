import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/static-pod',
  title: 'A static pod leaves nothing behind when its manifest is removed',
  references: ['https://kubernetes.io/docs/tasks/configure-pod-container/static-pod/'],
  workers: 1,
  disturbs: 0,
  async run({ workers: [node], pods }) {
    const { mirror, removeManifest } = await pods.startStatic(node);
    await removeManifest();
    await mirror.exited();
    await mirror.gone();
  },
});
