import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/sidecar-after-lost-answer',
  title: "A sidecar is signalled once the main container has stopped, even if that stop's answer is lost",
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#termination-with-sidecars'],
  minimumKubernetes: '1.29',
  workers: 1,
  disturbs: 0,
  usualSeconds: 70,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node, sidecars: ['ready'], grace: 60 });
    const unavailable = await faults.catchCalls(node, {
      methods: ['StopContainer'],
      pod,
      when: 'after',
      times: 1,
      action: { do: 'answer', code: 'Unavailable' },
    });
    await pod.delete();
    await unavailable.caught();
    await pod.settled();
  },
});
