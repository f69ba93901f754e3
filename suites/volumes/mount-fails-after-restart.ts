import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/mount-fails-after-restart',
  title: 'A pod can be deleted although its volume fails to mount again after a kubelet restart',
  references: ['https://github.com/kubernetes/kubernetes/issues/110670'],
  tags: ['slow'],
  workers: 1,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    // Not NodeStageVolume: a final error there says that nothing is staged, and the leak would be the driver's.
    const failing = await faults.catchCalls(node, {
      methods: ['NodePublishVolume'],
      volume,
      action: { do: 'answer', code: 'Internal' },
    });
    await faults.restartKubelet(node);
    await failing.caught(2);
    await writer.delete();
    await writer.exited();
    await writer.settled();
  },
});
