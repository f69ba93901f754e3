import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/active-deadline',
  title: 'A pod that outlives its deadline is stopped with its grace, and fails',
  references: ['https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/pod-v1/#lifecycle'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 25,
  async run({ pods }) {
    const pod = await pods.start({ behaviour: 'stubborn', grace: 5, deadline: 15 });
    await pod.signalled();
    await pod.exited();
    await pod.finished();
  },
});
