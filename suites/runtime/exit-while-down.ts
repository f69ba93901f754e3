import { scenario } from '../../harness/index.ts';
import { API_LAG } from '../../harness/judging/world/tolerances.ts';

const OWN_CODE = 7;
const SLOW_TO_FAIL = `trap 'sleep 6; exit ${OWN_CODE}' TERM; sleep 3600 & wait`;

export default scenario({
  id: 'runtime/exit-while-down',
  title: 'A container that exits while the runtime is down keeps its exit code',
  references: ['https://github.com/containerd/containerd/pull/6866'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 40,
  async run({ workers: [node], pods, faults, exec, witness }) {
    const pod = await pods.start({
      on: node,
      restartPolicy: 'Never',
      edit: (spec) => (spec.containers[0]!.command = ['sh', '-c', SLOW_TO_FAIL]),
    });
    const main = pod.state.containers.find(({ name }) => name === 'main')!;
    // A runtime that goes down just as a container starts, or just as it ends, is excused.
    await pod.keptAsItIs();
    await exec(pod, ['sh', '-c', 'kill 1']);
    const outage = await faults.stopRuntime(node);
    await witness('the container exits well into the outage', () => {
      const { conditions } = main.node;
      const isDown = conditions.until('runtime-down') === Infinity;
      return isDown && (main.diedAt ?? -Infinity) > conditions.episode('runtime-down')!.from + API_LAG;
    });
    await outage.heal();
    await witness("the runtime gives the container's own code, or says that it does not know", () => {
      const exit = pod.state.progress.runs.get(main.id)?.exits.at(-1);
      return exit?.exitCode === OWN_CODE || exit?.reason === 'Unknown';
    });
    await pod.finished();
  },
});
