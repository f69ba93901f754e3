import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/liveness-probe',
  title: "A container that fails its liveness probe gets its pod's grace, and is restarted",
  references: ['https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/'],
  workers: 1,
  disturbs: 0,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 5, liveness: { result: 'fails-once', after: 3 } });
    await pod.warned('Unhealthy');
    await pod.signalled();
    await pod.containerRestarted();
  },
});
