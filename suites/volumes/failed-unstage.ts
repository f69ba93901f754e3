import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/failed-unstage',
  title: 'A volume is staged again after an unstage that may have happened',
  references: ['https://github.com/kubernetes/kubernetes/issues/100183'],
  needs: ['stage'],
  workers: 1,
  usualSeconds: 15,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    const unstage = await faults.catchCalls(node, {
      methods: ['NodeUnstageVolume'],
      volume,
      when: 'after',
      action: { do: 'answer', code: 'Unavailable' },
    });
    await writer.delete();
    await unstage.caught();
    const successor = await pods.create({ on: node, volume });
    await successor.settled();
  },
});
