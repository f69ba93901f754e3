import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'status/finished-before-stopped',
  title: 'A pod is shown as finished only once it has stopped, so that the next one gets its CPU',
  references: ['https://github.com/kubernetes/kubernetes/issues/106884'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], namespace, pods, faults }) {
    const stop = await faults.catchCalls(node, {
      methods: ['StopPodSandbox'],
      pod: { namespace: namespace.name, name: 'first' },
      action: { do: 'hold' },
    });
    const idle = await pods.start({ on: node, name: 'idle' });
    const requests = { cpu: `${Math.round(idle.state.node!.record!.allocatable!.cpu! * 600)}m` };
    const first = await pods.create({ on: node, name: 'first', behaviour: 'succeeds', requests });
    const twin = await pods.create({ name: 'twin', behaviour: 'succeeds', requests });
    await stop.caught();
    await first.keptAsItIs();
    await stop.heal();
    await first.succeeded();
    await twin.finished();
  },
});
