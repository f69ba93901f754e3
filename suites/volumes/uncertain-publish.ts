import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/uncertain-publish',
  title: 'A publish that may have happened is undone, whatever fails afterwards',
  references: ['https://github.com/kubernetes/kubernetes/issues/135929'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 240,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const publish = await faults.catchCalls(node, {
      methods: ['NodePublishVolume'],
      volume,
      action: { do: 'answer', code: 'Unavailable' },
    });
    const writer = await pods.create({ on: node, volume });
    // The back-off is then 4 s. An outage that began in the middle of a retry would have the kubelet remove the folder.
    await publish.caught(4);
    const driver = await faults.failingDriver(node);
    await driver.caught();
    await writer.delete();
    await writer.settled();
    await driver.heal();
    await publish.heal();
    await writer.folderRemoved();
  },
});
