import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/shortened-grace',
  title: 'A second delete with less grace hurries a pod that is already stopping',
  references: ['https://github.com/kubernetes/kubernetes/issues/83916'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 50,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 45 });
    await pod.delete();
    await pod.signalled();
    await pod.delete({ grace: 5 });
    await pod.settled();
  },
});
