import { scenario } from '../../harness/index.ts';

const SLOW_TO_STOP = "trap 'sleep 15; exit 0' TERM; sleep 3600 & wait";

export default scenario({
  id: 'runtime/restart-with-sidecar',
  title: 'A sidecar is signalled once the main container has stopped, even if the runtime restarted meanwhile',
  references: ['https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#termination-with-sidecars'],
  minimumKubernetes: '1.29',
  tags: ['slow'],
  workers: 1,
  usualSeconds: 70,
  async run({ workers: [node], pods, faults }) {
    const pod = await pods.start({
      on: node,
      sidecars: ['ready'],
      grace: 60,
      edit: (spec) => (spec.containers[0]!.command = ['sh', '-c', SLOW_TO_STOP]),
    });
    await pod.delete();
    await pod.signalled({ secondsAgo: 1 });
    await faults.restartRuntime(node);
    await pod.containerRunning('main');
    await pod.settled();
  },
});
