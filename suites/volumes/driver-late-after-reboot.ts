import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/driver-late-after-reboot',
  title: "A pod's folder is removed after a reboot, although its CSI driver starts later than the kubelet",
  references: ['https://github.com/kubernetes/kubernetes/issues/105536'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 190,
  async run({ workers: [node], volumes, pods, faults, witness }) {
    const writer = await pods.start({ on: node, volume: await volumes.csi(), grace: 1 });
    const outage = await faults.stopKubelet(node);
    await writer.forceDelete();
    await faults.loseMounts(node, writer);
    const driver = await faults.stopDriver(node);
    await outage.heal();
    await witness('the kubelet finds no driver to unmount with', () => writer.state.complaints.has('no-driver'));
    await driver.heal();
    await writer.folderRemoved();
  },
});
