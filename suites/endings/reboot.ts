import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/reboot',
  title: 'A pod runs on its volume again after its node reboots',
  references: ['https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 60,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    await volume.writtenBy(writer);
    await faults.rebootNode(node);
    await writer.restarted();
    await volume.writtenBy(writer);
  },
});
