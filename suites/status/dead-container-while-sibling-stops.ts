import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'status/dead-container-while-sibling-stops',
  title: 'A container that has exited is shown so while another of its pod is still stopping',
  references: [
    'https://github.com/kubernetes/kubernetes/issues/128820',
    'https://github.com/kubernetes/kubernetes/issues/88406',
  ],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 55,
  async run({ workers: [node], pods, witness }) {
    const pod = await pods.start({ on: node, others: [{ behaviour: 'stubborn' }], grace: 45 });
    await pod.delete();
    await witness('the polite container has exited', () =>
      pod.state.containers.some(({ name, diedAt }) => name === 'main' && diedAt !== undefined),
    );
    await pod.signalled({ secondsAgo: 35 });
    await pod.stillRunning();
    await pod.settled();
  },
});
