import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/uncertain-publish',
  title: 'A publish that may have happened is undone, whatever fails afterwards',
  references: ['https://github.com/kubernetes/kubernetes/issues/135929'],
  needs: ['attach', 'move', 'stage'],
  tags: ['slow'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 110,
  async run({ workers: [first, second], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const unavailable = { do: 'answer', code: 'Unavailable' } as const;
    const publish = await faults.catchCalls(first, {
      methods: ['NodePublishVolume'],
      volume,
      when: 'after',
      action: unavailable,
    });
    const probe = await faults.catchCalls(first, {
      methods: ['NodeGetCapabilities'],
      following: 'NodePublishVolume',
      action: unavailable,
    });
    const writer = await pods.create({ on: first, volume });
    await publish.caught();
    await probe.caught();
    await writer.delete();
    await writer.settled();
    await probe.heal();
    await publish.heal();
    const successor = await pods.create({ on: second, volume });
    await successor.settled();
  },
});
