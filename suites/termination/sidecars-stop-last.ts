import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/sidecars-stop-last',
  title: 'Sidecars are stopped after the main container, last first',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#termination-with-sidecars'],
  minimumKubernetes: '1.29',
  workers: 1,
  disturbs: 0,
  async run({ pods }) {
    const pod = await pods.start({ sidecars: ['ready', 'ready'], preStop: 'brief' });
    await pod.delete();
    await pod.signalled();
    await pod.settled();
  },
});
