import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/evicted-while-terminating',
  title: 'An eviction hurries a pod that is already stopping',
  references: ['https://github.com/kubernetes/kubernetes/issues/122297'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 80,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 70, exceeds: 'storage' });
    await pod.delete();
    await pod.signalled();
    await pod.stillRunning();
    await pod.warned('Evicted');
    await pod.settled();
  },
});
