import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'nodes/partition',
  title: "A cut-off node's pod is not replaced, nor its volume moved, until the node is back",
  references: ['https://kubernetes.io/docs/tasks/run-application/force-delete-stateful-set-pod/'],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 110,
  async run({ workers: [first, second], controllers, volumes, faults }) {
    const set = await controllers.statefulSet({ among: [first], volume: await volumes.any(), tolerance: 1 });
    const writer = await set.running();
    await set.placeNextOn(second);
    const partition = await faults.partition(first);
    await writer.keptTerminating();
    await writer.stillRunning();
    await partition.heal();
    await writer.settled();
    await (await set.successorOf(writer)).settled();
  },
});
