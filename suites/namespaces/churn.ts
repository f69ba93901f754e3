import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'namespaces/churn',
  title: 'Namespaces with Deployments, Jobs and volumes come and go for a minute',
  references: ['https://kubernetes.io/docs/tasks/administer-cluster/namespaces/#deleting-a-namespace'],
  workers: 2,
  disturbs: 0,
  usualSeconds: 70,
  async run({ repeat, newNamespace }) {
    await repeat({ seconds: 50, lanes: 2 }, async () => {
      const namespace = newNamespace();
      const { controllers, volumes, pods } = namespace;
      const deployment = await controllers.deployment({ replicas: 2, grace: 5 });
      const job = await controllers.job({ grace: 5 });
      await pods.start({ volume: await volumes.any(), grace: 5 });
      await deployment.running();
      await job.finished();
      await namespace.delete();
      await namespace.settled();
    });
  },
});
