import { directSocket } from '../../paths.ts';
import { type Incoming, listen, type Listener, receive } from '../grpc/listen.ts';
import { ifReadable } from '../grpc/protobuf.ts';
import { unframe, unframeAll } from '../grpc/reply.ts';
import { Upstream } from '../grpc/upstream.ts';
import type { Intercept } from '../intercept.ts';
import type { Rules } from '../rules.ts';
import type { Answer } from './answers.ts';
import type { Directory } from './directory.ts';
import { METHODS, STREAMED_LISTS } from './methods.ts';

interface ProxyOptions {
  socket: string;
  runtimeSocket: string;
  directory: Directory;
  rules: Rules;
  intercept: Intercept;
  onAnswer: (answer: Answer) => void;
  /** The container is made once this resolves. */
  onCreate: (request: Buffer) => Promise<void> | undefined;
}

/** Forwards every service, whatever its version. The runtime need not be running. */
export async function startProxy({
  socket,
  runtimeSocket,
  directory,
  rules,
  intercept,
  onAnswer,
  onCreate,
}: ProxyOptions): Promise<Listener> {
  const runtime = new Upstream(runtimeSocket, `the runtime at ${runtimeSocket}`);

  const forward = async (incoming: Incoming) => {
    const { stream } = incoming;
    const method = STREAMED_LISTS.get(incoming.method) ?? incoming.method;
    const read = method === incoming.method ? unframe : unframeAll;
    const known = METHODS.get(method);
    if (!known && !rules.mention(method)) return runtime.relay(incoming);
    const body = await receive(stream);
    if (!body) return;
    const subject = ifReadable(() => known?.subject(unframe(body), directory)) ?? {};
    const perform = async (sent: Buffer) => {
      if (method === 'CreateContainer') await ifReadable(() => onCreate(unframe(sent)));
      const outcome = await runtime.exchange(incoming, sent);
      const answer = outcome.effect
        ? ifReadable(() => ({ method, request: unframe(sent), response: read(outcome.reply.body), subject }))
        : undefined;
      if (answer) ifReadable(() => known?.learn?.(answer, directory));
      // Just after a restart, the list that names the pod may come while the call is under way.
      const { container } = subject;
      if (container) subject.pod ??= ifReadable(() => directory.podOf(container));
      if (answer) ifReadable(() => onAnswer(answer));
      return outcome;
    };
    const rule = known?.changes;
    const changes = (typeof rule === 'function' ? ifReadable(() => rule(unframe(body))) : rule) ?? false;
    await intercept({ api: 'cri', method, subject, changes, stream, body, perform });
  };

  const listeners = [await listen(directSocket(socket), forward, { mends: false }), await listen(socket, forward)];
  return {
    async close() {
      await Promise.all(listeners.map((listener) => listener.close()));
      runtime.close();
    },
  };
}
