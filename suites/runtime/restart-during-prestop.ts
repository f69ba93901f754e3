import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'runtime/restart-during-prestop',
  title: "A container keeps its grace if the runtime restarts during another's preStop hook",
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-termination'],
  minimumKubernetes: '1.30',
  tags: ['slow'],
  workers: 1,
  usualSeconds: 30,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({
      on: node,
      behaviour: 'stubborn',
      others: [{}],
      grace: 60,
      // The kubelet itself sleeps, so this hook outlasts the runtime.
      edit: (spec) => (spec.containers[1]!.lifecycle = { preStop: { sleep: { seconds: 20 } } }),
    });
    await pod.delete();
    await pod.signalled({ secondsAgo: 1 });
    await faults.restartRuntime(node);
    await pod.containerRunning('main-2');
    await pod.settled();
  },
});
