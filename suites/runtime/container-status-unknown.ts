import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/container-status-unknown',
  title: "A drain ends once the runtime can tell a stopped container's status again",
  references: ['https://bugzilla.redhat.com/show_bug.cgi?id=1822566'],
  workers: 1,
  async run({ workers: [node], pods, nodes, faults }) {
    const pod = await pods.start({ on: node });
    const unknown = await faults.catchCalls(node, {
      methods: ['ContainerStatus'],
      pod,
      following: 'StopContainer',
      action: { do: 'answer', code: 'Unknown' },
    });
    await nodes.drain(node);
    await unknown.caught(5);
    await unknown.heal();
    await pod.settled();
  },
});
