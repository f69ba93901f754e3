import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/busy-mount',
  title: 'A volume whose mount is busy moves only after the holder lets go',
  references: ['https://bugzilla.redhat.com/show_bug.cgi?id=1954509'],
  needs: ['attach', 'move', 'stage'],
  workers: 2,
  disturbs: 0,
  usualSeconds: 60,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    const busy = await faults.holdMountBusy(first, volume);
    await writer.delete();
    const successor = await pods.create({ on: second, volume });
    await busy.keptRefusingOrReleased();
    await successor.stillWaiting();
    await busy.heal();
    await successor.settled();
  },
});
