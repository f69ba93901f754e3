import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/uncertain-stage',
  title: 'A stage that may have happened is undone, whatever fails afterwards',
  references: ['https://github.com/kubernetes/kubernetes/issues/135929'],
  needs: ['attach', 'move', 'stage'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 40,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const unavailable = { do: 'answer', code: 'Unavailable' } as const;
    const stage = await faults.catchCalls(first, {
      methods: ['NodeStageVolume'],
      volume,
      when: 'after',
      action: unavailable,
    });
    const probe = await faults.catchCalls(first, {
      methods: ['NodeGetCapabilities'],
      following: 'NodeStageVolume',
      action: unavailable,
    });
    const writer = await pods.create({ on: first, volume });
    await stage.caught();
    await probe.caught();
    await writer.delete();
    await writer.settled();
    await probe.heal();
    await stage.heal();
    const successor = await pods.create({ on: second, volume });
    await successor.settled();
  },
});
