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
    // A kubelet with the bug still keeps a pod's volumes if its populator, which runs every 100 ms, looks while
    // that pod is being admitted. Pods are admitted in turn, so one look cannot save the neighbour's token as well.
    const [writer, neighbour] = await Promise.all([
      pods.start({ on: first, volume, behaviour: 'stubborn', grace: 60 }),
      pods.start({ on: first, behaviour: 'stubborn', grace: 10 }),
    ]);
    const outage = await faults.stopKubelet(first);
    await Promise.all([writer.delete(), neighbour.delete()]);
    const successor = await pods.create({ on: second, volume });
    await outage.heal();
    await writer.signalled({ secondsAgo: 15 });
    await writer.forceDelete();
    await successor.settled();
    await volume.writtenBy(successor);
  },
});
