import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/scheduler-preemption',
  title: 'A pod that the scheduler preempts gets its grace',
  references: [
    'https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/#graceful-termination-of-preemption-victims',
  ],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 25,
  async run({ pods }) {
    const victim = await pods.start({ large: true, behaviour: 'stubborn', grace: 8 });
    const preemptor = await pods.create({ large: true, priorityClass: 'system-cluster-critical' });
    await victim.terminating();
    await victim.accountedFor();
    await victim.settled();
    await preemptor.running();
  },
});
