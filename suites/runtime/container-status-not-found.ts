import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/container-status-not-found',
  title: 'A drain ends although the runtime lists a stopped container that it cannot find',
  references: [
    'https://bugzilla.redhat.com/show_bug.cgi?id=1822566',
    'https://github.com/kubernetes/kubernetes/issues/107670',
  ],
  workers: 1,
  async run({ workers: [node], pods, nodes, faults }) {
    const pod = await pods.start({ on: node });
    await faults.catchCalls(node, {
      methods: ['RemoveContainer'],
      pod,
      action: { do: 'answer', code: 'OK' },
      mayCatchNothing: true,
    });
    const notFound = await faults.catchCalls(node, {
      methods: ['ContainerStatus'],
      pod,
      following: 'StopContainer',
      action: { do: 'answer', code: 'NotFound' },
    });
    await nodes.drain(node);
    await notFound.caught();
    await pod.settled();
  },
});
