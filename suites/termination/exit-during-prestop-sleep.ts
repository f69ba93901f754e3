import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'termination/exit-during-prestop-sleep',
  title: "A pod goes once its container has exited, whatever is left of that container's preStop sleep",
  references: ['https://github.com/kubernetes/kubernetes/issues/134338'],
  minimumKubernetes: '1.30',
  tags: ['slow'],
  workers: 1,
  disturbs: 0,
  usualSeconds: 110,
  async run({ pods }) {
    const pod = await pods.start({
      grace: 120,
      restartPolicy: 'Never',
      edit(spec) {
        spec.containers[0]!.command = ['sleep', '15'];
        spec.containers[0]!.lifecycle = { preStop: { sleep: { seconds: 100 } } };
      },
    });
    await pod.delete();
    await pod.terminating();
    await pod.stillRunning();
    await pod.settled();
  },
});
