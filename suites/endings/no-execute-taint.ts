import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/no-execute-taint',
  title: 'A pod that a NoExecute taint drives out gets its grace',
  references: ['https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/#taint-based-evictions'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 20,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({ on: node, behaviour: 'stubborn', grace: 8 });
    await faults.taintNoExecute(node);
    await pod.terminating();
    await pod.accountedFor();
    await pod.settled();
  },
});
