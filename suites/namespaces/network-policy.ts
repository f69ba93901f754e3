import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'namespaces/network-policy',
  title: "A deleted namespace's NetworkPolicy stays until its pods have gone",
  references: ['https://github.com/kubernetes/kubernetes/issues/126587'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 45,
  async run({ namespace, pods }) {
    await namespace.denyTraffic();
    const stubborn = await pods.start({ behaviour: 'stubborn', grace: 15 });
    await namespace.delete();
    await stubborn.signalled({ secondsAgo: 5 });
    await stubborn.stillRunning();
    await namespace.settled();
  },
});
