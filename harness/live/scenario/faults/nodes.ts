// Faults on a whole node, on a pod's sandbox, and on the API.
import type { ClusterNode } from '../../cluster/types.ts';
import { OUT_OF_SERVICE } from '../../../judging/kubernetes/taints.ts';
import type { RunningScript } from '../running-script.ts';
import type { Pod } from '../workloads/pod.ts';
import { inject, type Fault } from './inject.ts';
import { CUT_OFF } from './partition.ts';
import { DEAD_API_GROUP, editTaints, reachesApi } from './remedies.ts';

export const nodeFaults = (script: RunningScript) => ({
  /** Drops every packet to and from the node. Its agent goes on recording. */
  partition: (node: ClusterNode): Promise<Fault> =>
    inject(
      script,
      { name: 'partition', node, partitions: true, outage: true, detail: `cut ${node.name} off` },
      async () => {
        await script.exec(node, CUT_OFF);
        if (await reachesApi(script, node.name)) throw new Error('it still reaches the API server');
      },
    ),

  /** Cuts the power. Healing boots the node again. */
  killNode: (node: ClusterNode): Promise<Fault> =>
    inject(
      script,
      { name: 'kill-node', node, daemons: ['kubelet', 'containerd'], outage: true, detail: `kill ${node.name}` },
      async () => {
        await node.kill();
        await script.until(
          `${node.name} is off`,
          () => script.world.node(node.name).conditions.until('node-off') === Infinity,
        );
      },
    ),

  markOutOfService: (node: ClusterNode): Promise<Fault> =>
    inject(script, { name: 'out-of-service', node, detail: `taint ${node.name} out of service` }, async () => {
      await editTaints(script, node.name, (taints) => [
        ...taints,
        { key: OUT_OF_SERVICE, value: 'nodeshutdown', effect: 'NoExecute' },
      ]);
      await script.until(`${node.name} has the taint`, () =>
        script.world.node(node.name).record?.taints.includes(OUT_OF_SERVICE),
      );
    }),

  async killSandbox(pod: Pod): Promise<void> {
    const sandbox = pod.state.containers.find(({ name, diedAt }) => name === undefined && diedAt === undefined);
    const node = script.workers.find(({ name }) => name === sandbox?.node.name);
    if (!sandbox || !node) throw new Error(`Pod ${pod.name} has no live sandbox to kill`);
    const detail = `kill the sandbox of ${pod.name}`;
    const fault = await inject(
      script,
      { name: 'kill-sandbox', node, confined: true, pod: pod.state.uid, detail },
      async () => {
        if (sandbox.diedAt !== undefined) throw new Error('it had ended already');
        await script.exec(node, ['kill', '-KILL', String(sandbox.pid)]);
        await script.until(`the sandbox of ${pod.name} is dead`, () => sandbox.diedAt !== undefined);
      },
    );
    await fault.heal();
  },

  /** Registers an aggregated API whose service does not exist. */
  registerDeadApiService(): Promise<Fault> {
    const { api, cluster } = script.observed;
    const name = `v1.${DEAD_API_GROUP}`;
    const service = { namespace: 'default', name: 'never-made' };
    const spec = {
      group: DEAD_API_GROUP,
      version: 'v1',
      groupPriorityMinimum: 100,
      versionPriority: 100,
      service,
      insecureSkipTLSVerify: true,
    };
    const detail = `register the APIService ${name}, which has no endpoints`;
    return inject(script, { name: 'dead-apiservice', node: cluster.controlPlane, detail }, async () => {
      await script.send(detail, () => api.registration.createAPIService({ body: { metadata: { name }, spec } }));
      const unavailable = async () => {
        const { status } = await api.registration.readAPIService({ name });
        if (status?.conditions?.[0]?.status !== 'False') throw new Error('it is not marked unavailable');
      };
      await script.send(`see ${name} unavailable`, unavailable);
    });
  },
});
