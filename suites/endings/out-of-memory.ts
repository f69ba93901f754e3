import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/out-of-memory',
  title: 'A container that the kernel kills at its memory limit fails its pod',
  references: ['https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/#requests-and-limits'],
  workers: 1,
  disturbs: 0,
  async run({ pods, witness }) {
    const pod = await pods.create({ exceeds: 'memory', restartPolicy: 'Never' });
    await pod.exited();
    await witness('the container was killed', () => pod.state.record?.containers[0]?.exitCode === 137);
    await pod.finished();
  },
});
