import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/read-write-once-pod',
  title: 'A ReadWriteOncePod volume serves one pod at a time, even on one node',
  references: ['https://kubernetes.io/docs/concepts/storage/persistent-volumes/#access-modes'],
  minimumKubernetes: '1.27',
  needs: ['readWriteOncePod'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 40,
  async run({ workers: [node], volumes, pods }) {
    const volume = await volumes.any({ accessMode: 'ReadWriteOncePod' });
    const writer = await pods.start({ volume, behaviour: 'stubborn', grace: 5 });
    const scheduled = await pods.create({ volume });
    await scheduled.refusedANode();
    await scheduled.delete();
    // This one goes around the scheduler, so only the kubelet can hold it back.
    const bound = await pods.create({ on: node, volume });
    await bound.refusedAMount();
    await bound.keptWaiting();
    await writer.delete();
    await bound.settled();
  },
});
