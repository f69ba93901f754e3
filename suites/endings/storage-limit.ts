import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/storage-limit',
  title: 'A pod that goes over its ephemeral-storage limit is evicted at once',
  references: [
    'https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#local-ephemeral-storage',
    'https://github.com/kubernetes/kubernetes/issues/115819',
  ],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 40,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 40, exceeds: 'storage' });
    await pod.warned('Evicted');
    await pod.exited();
    await pod.finished();
  },
});
