import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/failed-reconstruction',
  title: 'A volume that the kubelet cannot reconstruct is not released while mounted',
  references: [
    'https://github.com/kubernetes/kubernetes/issues/101791',
    'https://bugzilla.redhat.com/show_bug.cgi?id=1954509',
  ],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 30,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: first, volume });
    const outage = await faults.stopKubelet(first);
    await writer.forceDelete();
    await faults.truncateVolumeData(first, writer, volume);
    const successor = await pods.create({ on: second, volume });
    await outage.heal();
    await successor.settled();
  },
});
