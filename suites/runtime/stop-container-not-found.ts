import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/stop-container-not-found',
  title: 'NotFound from StopContainer is not reported as a failure',
  references: ['https://github.com/kubernetes/kubernetes/issues/107670'],
  workers: 1,
  disturbs: 0,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node });
    const notFound = await faults.catchCalls(node, {
      methods: ['StopContainer'],
      pod,
      when: 'after',
      action: { do: 'answer', code: 'NotFound' },
      times: 1,
    });
    await pod.delete();
    await notFound.caught();
    await pod.settled();
  },
});
