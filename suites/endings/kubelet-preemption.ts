import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'endings/kubelet-preemption',
  title: 'A pod that the kubelet preempts for a critical one gets its grace',
  references: ['https://kubernetes.io/docs/tasks/administer-cluster/guaranteed-scheduling-critical-addon-pods/'],
  tags: ['slow'],
  workers: 1,
  usualSeconds: 25,
  async run({ workers: [node], pods }) {
    const victim = await pods.start({ on: node, large: true, behaviour: 'stubborn', grace: 8 });
    const critical = await pods.create({ on: node, large: true, priorityClass: 'system-node-critical' });
    await victim.warned('Preempting');
    await victim.exited();
    await victim.finished();
    await critical.running();
  },
});
