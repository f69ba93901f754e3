import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/csi-handover',
  title: 'CSI volumes, mounted and raw, move between nodes through held calls',
  references: ['https://github.com/container-storage-interface/spec/blob/master/spec.md#volume-lifecycle'],
  needs: ['attach', 'move', 'stage', 'controllerPublish', 'block'],
  workers: 2,
  disturbs: 0,
  usualSeconds: 40,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const handOver = async (block: boolean) => {
      const volume = await volumes.csi({ block });
      const writer = await pods.start({ on: first, volume });
      const unstage = await faults.catchCalls(first, {
        methods: ['NodeUnstageVolume'],
        volume,
        action: { do: 'hold' },
      });
      const detach = await faults.catchCalls(first, {
        methods: ['ControllerUnpublishVolume'],
        volume,
        action: { do: 'hold' },
      });
      await writer.delete();
      const successor = await pods.create({ on: second, volume });
      for (const held of [unstage, detach]) {
        await held.caught();
        await successor.stillWaiting();
        await held.heal();
      }
      await successor.settled();
    };
    await Promise.all([handOver(false), handOver(true)]);
  },
});
