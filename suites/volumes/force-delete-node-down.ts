import { scenario, Skip } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/force-delete-node-down',
  title: "A force-deleted pod's volume is taken from a node that stays down",
  references: [
    'https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#storage-force-detach-on-timeout',
    'https://bugzilla.redhat.com/show_bug.cgi?id=1954509',
  ],
  tags: ['slow'],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    await faults.stopKubelet(first);
    await writer.forceDelete();
    const successor = await pods.create({ on: second, volume });
    if (!(await volume.forceDetachedFrom(first))) throw new Skip('this cluster does not force volumes off a node');
    await successor.settled();
    await volume.writtenBy(successor);
  },
});
