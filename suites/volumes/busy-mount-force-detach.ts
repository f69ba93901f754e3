import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/busy-mount-force-detach',
  title: 'A volume is not taken from a healthy node that still has it mounted',
  references: [
    'https://github.com/kubernetes/kubernetes/issues/106710',
    'https://bugzilla.redhat.com/show_bug.cgi?id=1954509',
  ],
  tags: ['slow'],
  needs: ['attach', 'move', 'stage'],
  workers: 2,
  disturbs: 1,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    const busy = await faults.holdMountBusy(first, volume);
    await writer.delete();
    await busy.refusedAnUnmount();
    const successor = await pods.create({ on: second, volume });
    if (await volume.forceDetachedFrom(first)) await successor.settled();
    await busy.heal();
    await successor.settled();
  },
});
