import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/uncertain-publish',
  title: 'A publish that may have happened is undone, whatever fails afterwards',
  references: ['https://github.com/kubernetes/kubernetes/issues/135929'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 300,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const unavailable = { do: 'answer', code: 'Unavailable' } as const;
    const publish = await faults.catchCalls(node, { methods: ['NodePublishVolume'], volume, action: unavailable });
    const probe = await faults.catchCalls(node, {
      methods: ['NodeGetCapabilities'],
      following: 'NodePublishVolume',
      action: unavailable,
    });
    const writer = await pods.create({ on: node, volume });
    await publish.caught();
    await probe.caught();
    await writer.delete();
    await writer.finished();
    await probe.heal();
    await publish.heal();
    await writer.folderRemoved();
  },
});
