import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/unstarted-sidecar',
  title: 'A sidecar is signalled although the containers after it never started',
  references: ['https://github.com/kubernetes/kubernetes/issues/125880'],
  minimumKubernetes: '1.29',
  workers: 1,
  disturbs: 0,
  async run({ pods }) {
    const pod = await pods.create({ sidecars: ['stuck', 'ready'], grace: 30 });
    await pod.containerRunning('sidecar-1');
    await pod.delete();
    await pod.signalled();
    await pod.settled();
  },
});
