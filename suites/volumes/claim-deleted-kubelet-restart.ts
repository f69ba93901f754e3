import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/claim-deleted-kubelet-restart',
  title: 'A restarted kubelet leaves a volume mounted whose claim was deleted under its running pod',
  references: ['https://github.com/kubernetes/kubernetes/issues/130335'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], volumes, pods, faults }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    await volume.deleteClaim();
    await faults.restartKubelet(node);
    await volume.takenUpAgainFor(writer);
  },
});
