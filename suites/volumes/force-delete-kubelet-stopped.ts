import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/force-delete-kubelet-stopped',
  title: 'A volume stays with a stopped kubelet until that has unmounted it',
  references: ['https://bugzilla.redhat.com/show_bug.cgi?id=1954509'],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 50,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume });
    const outage = await faults.stopKubelet(first);
    await writer.forceDelete();
    const successor = await pods.create({ on: second, volume });
    await successor.refusedItsVolume();
    await successor.keptWaiting();
    await outage.heal();
    await successor.settled();
  },
});
