import type * as grpc from '@grpc/grpc-js';
import { directSocket } from '../../../../harness/agent/paths.ts';
import { startAgent } from './agent.ts';
import { type Defer, dial, type Message, serve, service } from './peer.ts';

export const V1 = service('runtime.v1.RuntimeService');
export const V1ALPHA2 = service('runtime.v1.RuntimeService', 'runtime.v1alpha2.RuntimeService');

export const unary =
  (respond: (request: Message) => Message): grpc.handleUnaryCall<Message, Message> =>
  (call, done) =>
    done(null, respond(call.request));

/** A grpc-js client, the proxy, and a grpc-js server that notes what reaches it. */
export async function startProxied(
  { defer, folder }: { defer: Defer; folder: () => Promise<string> },
  handlers: grpc.UntypedServiceImplementation = {},
) {
  const root = await folder();
  const agent = await startAgent(defer, root);
  const stops: Message[] = [];
  const nameIn = (config: unknown) => (config as { metadata: { name: string } }).metadata.name;
  const startRuntime = async () => {
    const server = await serve(agent.runtimeSocket, [V1, V1ALPHA2], {
      Version: unary((request) => request),
      RunPodSandbox: unary(({ config }) => ({ pod_sandbox_id: `s-${nameIn(config)}` })),
      CreateContainer: unary(({ sandbox_config }) => ({ container_id: `c-${nameIn(sandbox_config)}` })),
      StopContainer: unary((request) => (stops.push(request), {})),
      StopPodSandbox: unary(() => ({})),
      RemoveContainer: unary(() => ({})),
      ContainerStatus: unary(({ container_id }) => ({ status: { id: container_id, state: 1 } })),
      ...handlers,
    });
    defer(() => server.forceShutdown());
    return server;
  };
  const runtime = await startRuntime();
  const kubelet = dial(defer, directSocket(agent.proxySocket), V1);
  /** Its uid is `u-NAME`, its sandbox `s-NAME` and its container `c-NAME`. */
  const createPod = async (name: string) => {
    const config = { metadata: { name, namespace: 'ns', uid: `u-${name}` } };
    await kubelet.call('RunPodSandbox', { config });
    await kubelet.call('CreateContainer', { pod_sandbox_id: `s-${name}`, sandbox_config: config });
  };
  return { root, agent, runtime, startRuntime, kubelet, createPod, stops };
}
