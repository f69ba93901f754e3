import { scenario } from '../../harness/index.ts';

const SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'job' },
  spec: { clusterIP: 'None', selector: { app: 'job-1' }, ports: [{ port: 80 }] },
};

export default scenario({
  id: 'status/finished-pod-endpoint',
  title: "A pod that has finished leaves its Service's endpoints",
  references: ['https://github.com/kubernetes/kubernetes/pull/110255'],
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 60,
  async run({ apply, controllers }) {
    await apply(SERVICE);
    const job = await controllers.job({ edit: ({ containers: [main] }) => (main!.command = ['sleep', '5']) });
    const pod = await job.running();
    await job.finished();
    for (let periods = 0; periods < 3; periods++) await pod.keptAsItIs();
  },
});
