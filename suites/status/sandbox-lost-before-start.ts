import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'status/sandbox-lost-before-start',
  title: 'A pod that is never restarted runs or fails if it loses its sandbox between create and start',
  references: ['https://github.com/kubernetes/kubernetes/issues/118321'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 120,
  async run({ workers: [node], namespace, pods, faults, witness }) {
    const start = await faults.catchCalls(node, {
      methods: ['StartContainer'],
      pod: { namespace: namespace.name, name: 'once' },
      action: { do: 'hold' },
    });
    const pod = await pods.create({ on: node, name: 'once', restartPolicy: 'Never' });
    await start.caught();
    const outage = await faults.stopKubelet(node);
    await witness('the start is dropped', () => pod.state.calls.get('StartContainer')?.ended?.effect === false);
    await start.heal();
    await faults.killSandbox(pod);
    await outage.heal();
    await pod.runsOrEnds();
  },
});
