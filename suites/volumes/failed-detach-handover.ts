import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/failed-detach-handover',
  title: 'A volume waits for a detach that keeps failing before it is attached elsewhere',
  references: ['https://github.com/kubernetes/kubernetes/pull/124334'],
  tags: ['slow'],
  needs: ['attach', 'move', 'controllerPublish'],
  workers: 2,
  disturbs: 0,
  usualSeconds: 45,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: first, volume });
    const detach = await faults.catchCalls(first, {
      methods: ['ControllerUnpublishVolume'],
      volume,
      action: { do: 'answer', code: 'Unavailable' },
    });
    await writer.delete();
    const successor = await pods.create({ on: second, volume });
    await detach.caught(6);
    await detach.heal();
    await successor.settled();
  },
});
