import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/liveness-probe-grace-no-restart',
  title: "A liveness probe's own grace holds for a container that will not be restarted",
  references: [
    'https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/#probe-level-terminationgraceperiodseconds',
  ],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 50,
  minimumKubernetes: '1.25',
  async run({ pods }) {
    const liveness = { result: 'fails', after: 3, grace: 5 } as const;
    const pod = await pods.start({ behaviour: 'stubborn', grace: 40, restartPolicy: 'Never', liveness });
    await pod.warned('Unhealthy');
    await pod.exited();
    await pod.finished();
  },
});
