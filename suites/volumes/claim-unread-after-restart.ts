import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'volumes/claim-unread-after-restart',
  title: "A restarted kubelet that cannot read a running pod's claim leaves its volume mounted",
  references: ['https://github.com/kubernetes/kubernetes/issues/120150'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 120,
  async run({ workers: [node], volumes, pods, faults, witness }) {
    const volume = await volumes.csi();
    const writer = await pods.start({ on: node, volume });
    const outage = await faults.stopKubelet(node);
    // A kubelet lists its pods at once, and reads their claims only when the runtime answers. The network goes between.
    const listing = await faults.catchCalls(node, {
      methods: ['ListPodSandbox'],
      action: { do: 'answer', code: 'Unavailable' },
    });
    await outage.heal();
    await listing.caught(10);
    const partition = await faults.partition(node);
    await listing.heal();
    await witness('the kubelet cannot read the claim', () => writer.state.complaints.has('claim-unread'));
    await partition.heal();
    await volume.takenUpAgainFor(writer);
  },
});
