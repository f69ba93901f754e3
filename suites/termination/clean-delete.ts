import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/clean-delete',
  title: 'An ordinary delete is not logged as a failure',
  references: ['https://github.com/kubernetes/kubernetes/issues/102344'],
  workers: 1,
  disturbs: 0,
  async run({ pods }) {
    const started = await Promise.all([pods.start(), pods.start(), pods.start()]);
    for (const pod of started) await pod.delete();
    for (const pod of started) await pod.settled();
  },
});
