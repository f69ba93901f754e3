import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/graceful-shutdown',
  title: 'A node that shuts down stops ordinary pods, then critical ones, each with its grace',
  references: ['https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#graceful-node-shutdown'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 70,
  minimumKubernetes: '1.21',
  async run({ workers: [node], pods, faults }) {
    await faults.enableGracefulShutdown(node, { shutdownGracePeriod: '30s', shutdownGracePeriodCriticalPods: '10s' });
    const all = await Promise.all([
      pods.start({ on: node, behaviour: 'stubborn', grace: 8 }),
      pods.start({ on: node, grace: 60, preStop: 2 }),
      pods.start({ on: node, behaviour: 'stubborn', grace: 5, priorityClass: 'system-node-critical' }),
    ]);
    await faults.rebootNode(node);
    for (const pod of all) await pod.signalled();
  },
});
