import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/driver-controller-away',
  title: "A volume moves once its CSI driver's controller is back, and not before",
  references: ['https://github.com/container-storage-interface/spec/blob/master/spec.md#controllerunpublishvolume'],
  tags: ['slow'],
  needs: ['controller', 'attach', 'move'],
  workers: 2,
  disturbs: 'cluster',
  usualSeconds: 60,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: first, volume });
    const away = await faults.stopDriverController();
    await writer.delete();
    const successor = await pods.create({ on: second, volume });
    await successor.keptWaiting();
    await successor.stillWaiting();
    await away.heal();
    await successor.settled();
    await volume.writtenBy(successor);
  },
});
