import { scenario } from '../../harness/index.ts';

export default scenario({
  id: 'upgrade/rolling-drain',
  title: 'Every pod that vanishes during a rolling upgrade of the kubelets is accounted for',
  references: ['https://kubernetes.io/docs/tasks/administer-cluster/kubeadm/upgrading-linux-nodes/'],
  tags: ['slow'],
  workers: 2,
  async run({ workers, pods, controllers, nodes, faults }) {
    const older = [];
    for (const node of workers) older.push({ node, kubelet: await faults.useOlderKubelet(node) });
    const deployment = await controllers.deployment({ replicas: 4, grace: 5 });
    for (const { node, kubelet } of older) {
      const [victim] = await deployment.running();
      await faults.killSandbox(victim!);
      await victim!.restarted();
      const pending = await pods.create({ on: node, behaviour: 'never-starts' });
      await pending.stuckStarting();
      const job = await controllers.job({ completions: 4 });
      const drain = await nodes.drain(node);
      for (const pod of drain.evicted) await pod.settled();
      await kubelet.heal();
      await drain.heal();
      await job.finished();
    }
    await deployment.running();
    for (const pod of pods.all()) if (pod.state.goneAt !== undefined) await pod.accountedFor();
  },
});
