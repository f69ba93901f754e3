import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'nodes/drain',
  title: 'A drain evicts within a disruption budget, and moves a volume',
  references: ['https://kubernetes.io/docs/tasks/administer-cluster/safely-drain-node/'],
  minimumKubernetes: '1.21',
  needs: ['attach', 'move'],
  workers: 2,
  usualSeconds: 25,
  async run({ workers: [first, second], controllers, volumes, nodes }) {
    const cordon = await nodes.cordon(second);
    const deployment = await controllers.deployment({ replicas: 2, preStop: 'brief' });
    await deployment.limitDisruptions(1);
    const set = await controllers.statefulSet({ volume: await volumes.any() });
    const [writer] = await Promise.all([set.running(), deployment.running()]);
    await cordon.heal();
    const drain = await nodes.drain(first);
    await drain.wasRefused();
    for (const pod of drain.evicted) await pod.settled();
    await (await set.successorOf(writer)).settled();
    await deployment.running();
  },
});
