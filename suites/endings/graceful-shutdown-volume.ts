import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/graceful-shutdown-volume',
  title: 'A node that shuts down gracefully gives up its volumes',
  references: [
    'https://github.com/kubernetes/kubernetes/pull/139660',
    'https://github.com/kubernetes/kubernetes/issues/115148',
  ],
  tags: ['slow'],
  needs: ['attach', 'move'],
  workers: 2,
  disturbs: 1,
  usualSeconds: 80,
  minimumKubernetes: '1.21',
  async run({ workers: [first, second], volumes, pods, faults }) {
    await faults.enableGracefulShutdown(first, { shutdownGracePeriod: '40s' });
    const volume = await volumes.csi();
    const writer = await pods.start({ on: first, volume });
    await volume.writtenBy(writer);
    await faults.shutDownNode(first);
    await writer.signalled();
    const successor = await pods.create({ on: second, volume });
    await successor.keptWaiting();
  },
});
