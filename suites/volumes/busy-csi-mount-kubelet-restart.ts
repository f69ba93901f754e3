import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/busy-csi-mount-kubelet-restart',
  title: 'A restarted kubelet does not release a CSI volume that is still mounted',
  references: [
    'https://github.com/kubernetes/kubernetes/issues/121937',
    'https://github.com/kubernetes/kubernetes/issues/138454',
  ],
  needs: ['attach', 'move', 'stage'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 25,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: first, volume });
    const busy = await faults.holdMountBusy(first, volume);
    await writer.delete();
    await busy.refusedAnUnmount();
    await writer.reportedFinished();
    await faults.restartKubelet(first);
    const successor = await pods.create({ on: second, volume });
    await busy.keptRefusingOrReleased();
    await busy.heal();
    await successor.settled();
  },
});
