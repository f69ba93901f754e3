import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/deleted-while-kubelet-stopped',
  title: "A returning kubelet keeps a terminating pod's volume until its container stops",
  references: ['https://github.com/kubernetes/kubernetes/issues/113979'],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 90,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.any();
    const writer = await pods.start({ on: first, volume, behaviour: 'stubborn', grace: 60 });
    const outage = await faults.stopKubelet(first);
    await writer.delete();
    const successor = await pods.create({ on: second, volume });
    await outage.heal();
    await writer.signalled({ secondsAgo: 15 });
    await writer.forceDelete();
    await successor.settled();
    await volume.writtenBy(successor);
  },
});
