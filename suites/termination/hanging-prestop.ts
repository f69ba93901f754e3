import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/hanging-prestop',
  title: "A preStop hook's time comes out of the grace period",
  references: ['https://github.com/kubernetes/kubernetes/issues/115817'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 30,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 25, preStop: 'hangs' });
    await pod.delete();
    await pod.signalled();
    await pod.settled();
  },
});
