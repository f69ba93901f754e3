import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/stop-fails-once',
  title: 'A container whose stop fails once still gets its signal and its grace',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  workers: 1,
  disturbs: 0,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node });
    const unavailable = await faults.catchCalls(node, {
      methods: ['StopContainer'],
      pod,
      times: 1,
      action: { do: 'answer', code: 'Unavailable' },
    });
    await pod.delete();
    await unavailable.caught();
    await pod.settled();
  },
});
