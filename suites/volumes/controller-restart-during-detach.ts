import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/controller-restart-during-detach',
  title: 'A restarted controller manager still waits for the unmount before it detaches',
  references: ['https://bugzilla.redhat.com/show_bug.cgi?id=1954509'],
  needs: ['attach', 'move', 'stage'],
  tags: ['slow'],
  workers: 2,
  disturbs: 'cluster',
  usualSeconds: 60,
  async run({ workers: [first, second], volumes, pods, faults, admitOthers }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    const busy = await faults.holdMountBusy(first, volume);
    await writer.delete();
    await busy.refusedAnUnmount();
    await faults.restartControllerManager();
    const successor = await pods.create({ on: second, volume });
    await successor.refusedItsVolume();
    await admitOthers();
    await successor.keptWaiting();
    await busy.heal();
    await successor.settled();
  },
});
