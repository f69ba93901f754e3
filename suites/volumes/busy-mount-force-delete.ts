import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/busy-mount-force-delete',
  title: "A returning kubelet does not release a force-deleted pod's busy volume",
  references: ['https://bugzilla.redhat.com/show_bug.cgi?id=1954509'],
  needs: ['attach', 'move', 'stage'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 60,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    const busy = await faults.holdMountBusy(first, volume);
    const outage = await faults.stopKubelet(first);
    await writer.forceDelete();
    const successor = await pods.create({ on: second, volume });
    await outage.heal();
    await busy.keptRefusingOrReleased();
    await busy.heal();
    await successor.settled();
  },
});
