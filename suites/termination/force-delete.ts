import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/force-delete',
  title: 'A force-deleted pod dies at once, whatever its own grace period',
  references: ['https://github.com/kubernetes/kubernetes/issues/115819'],
  workers: 1,
  disturbs: 0,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 60 });
    await pod.forceDelete();
    await pod.settled();
    await pod.exited();
  },
});
