import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/liveness-probe-grace',
  title: "A liveness probe's own grace replaces the pod's",
  references: [
    'https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/#probe-level-terminationgraceperiodseconds',
  ],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  minimumKubernetes: '1.25',
  async run({ pods }) {
    const liveness = { result: 'fails-once', after: 3, grace: 5 } as const;
    const pod = await pods.start({ behaviour: 'stubborn', grace: 40, liveness });
    await pod.warned('Unhealthy');
    await pod.containerRestarted();
    await pod.delete({ grace: 2 });
  },
});
