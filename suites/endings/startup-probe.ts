import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/startup-probe',
  title: 'A container that fails its startup probe gets its hook and its grace',
  references: [
    'https://kubernetes.io/docs/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/#define-startup-probes',
  ],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  minimumKubernetes: '1.18',
  async run({ pods }) {
    const startup = { result: 'fails', after: 3 } as const;
    const pod = await pods.create({ behaviour: 'stubborn', grace: 8, preStop: 2, restartPolicy: 'Never', startup });
    await pod.warned('Unhealthy');
    await pod.exited();
    await pod.finished();
  },
});
