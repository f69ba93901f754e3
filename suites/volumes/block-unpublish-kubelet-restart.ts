import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/block-unpublish-kubelet-restart',
  title: 'A restarted kubelet finishes unpublishing a raw block volume before it releases it',
  references: ['https://github.com/container-storage-interface/spec/blob/master/spec.md#volume-lifecycle'],
  needs: ['attach', 'move', 'block'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 30,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi({ block: true });
    const writer = await pods.start({ on: first, volume });
    const unpublish = await faults.catchCalls(first, {
      methods: ['NodeUnpublishVolume'],
      volume,
      times: 1,
      action: { do: 'hold' },
    });
    await writer.delete();
    await unpublish.caught();
    await writer.reportedFinished();
    await faults.restartKubelet(first);
    await unpublish.heal();
    const successor = await pods.create({ on: second, volume });
    await successor.settled();
  },
});
