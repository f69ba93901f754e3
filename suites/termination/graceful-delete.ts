import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/graceful-delete',
  title: 'Deleted pods get their grace period, and no more',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 15,
  async run({ pods }) {
    const started = await Promise.all([
      pods.start({ name: 'polite' }),
      pods.start({ name: 'stubborn', behaviour: 'stubborn', grace: 8 }),
      pods.start({ name: 'hooked', preStop: 'brief' }),
    ]);
    for (const pod of started) await pod.delete();
    for (const pod of started) await pod.settled();
  },
});
