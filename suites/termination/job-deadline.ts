import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/job-deadline',
  title: 'A Job that passes its deadline is Failed only once its pod has stopped',
  references: ['https://github.com/kubernetes/kubernetes/pull/125510'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 45,
  async run({ controllers }) {
    const job = await controllers.job({ activeDeadlineSeconds: 15, behaviour: 'stubborn', grace: 20 });
    const pod = await job.running();
    await pod.signalled();
    await job.ended();
    await pod.settled();
  },
});
