import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/failed-detach',
  title: 'A volume is attached again after a detach that may have happened',
  references: ['https://github.com/kubernetes/kubernetes/pull/120595'],
  tags: ['slow'],
  needs: ['controllerPublish'],
  workers: 1,
  usualSeconds: 60,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    const detach = await faults.catchCalls(node, {
      methods: ['ControllerUnpublishVolume'],
      volume,
      when: 'after',
      action: { do: 'answer', code: 'DeadlineExceeded' },
    });
    await writer.delete();
    await detach.caught(3);
    const successor = await pods.create({ on: node, volume });
    await detach.caught(15);
    await detach.heal();
    await successor.settled();
  },
});
