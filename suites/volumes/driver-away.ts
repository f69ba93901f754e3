import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/driver-away',
  title: 'A CSI driver that has crashed unmounts what it mounted before, once it is back',
  references: ['https://github.com/container-storage-interface/spec/blob/master/spec.md#nodeunpublishvolume'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    await volume.writtenBy(writer);
    const away = await faults.stopDriver(node);
    await writer.delete();
    await writer.exited();
    await away.heal();
    await writer.settled();
    const successor = await pods.start({ on: node, volume });
    await volume.writtenBy(successor);
  },
});
