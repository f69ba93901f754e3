import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'nodes/out-of-service',
  title: "The out-of-service taint moves a dead node's pod and volume",
  references: ['https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#non-graceful-node-shutdown'],
  minimumKubernetes: '1.26',
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 140,
  async run({ workers: [first, second], controllers, volumes, nodes, faults }) {
    const set = await controllers.statefulSet({ among: [first], volume: await volumes.any() });
    const writer = await set.running();
    await set.placeNextOn(second);
    const outage = await faults.killNode(first);
    await nodes.unready(first);
    const taint = await faults.markOutOfService(first);
    await (await set.successorOf(writer)).running();
    await outage.heal();
    await taint.heal();
  },
});
