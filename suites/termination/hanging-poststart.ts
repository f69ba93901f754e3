import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/hanging-poststart',
  title: 'A pod that is deleted during a postStart hook is stopped within its grace',
  references: ['https://github.com/kubernetes/kubernetes/issues/116032'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 50,
  async run({ pods }) {
    const pod = await pods.create({
      grace: 5,
      edit: (spec) => (spec.containers[0]!.lifecycle = { postStart: { exec: { command: ['sleep', '45'] } } }),
    });
    await pod.containerRunning('main');
    await pod.delete();
    await pod.settled();
  },
});
