import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/shortened-grace',
  title: 'A second delete with less grace hurries a pod that is already stopping',
  references: ['https://github.com/kubernetes/kubernetes/issues/83916'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 85,
  async run({ pods }) {
    // The overrun must outlast the time for which a busy host can be blamed.
    const pod = await pods.start({ behaviour: 'stubborn', grace: 80 });
    await pod.delete();
    await pod.signalled();
    await pod.delete({ grace: 5 });
    await pod.settled();
  },
});
