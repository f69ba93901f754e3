import { closeSync, openSync } from 'node:fs';
import { CONTROL_SOCKET } from '../../agent/paths.ts';
import type { AgentCalls, AgentClient } from '../../agent/protocol.ts';
import { RUN_TIMEOUT_MS } from '../../agent/run.ts';
import { postTo } from '../cluster/agent-post.ts';
import type { AgentLink, ClusterNode } from '../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../errors.ts';

const DEADLINE_MS = 20_000;

type Reachable = Pick<ClusterNode, 'name' | 'exchange'> | { name: string; link: AgentLink };

/** Every failure is an EnvironmentError. Nothing is retried, as a call may have taken effect. */
export function agentClient(node: Reachable, deadlineMs = DEADLINE_MS): AgentClient {
  async function call<Name extends keyof AgentCalls>(name: Name, body: unknown, ms = deadlineMs) {
    const signal = AbortSignal.timeout(ms);
    const answer = 'link' in node ? node.link.post(name, body, signal) : post(node.exchange, name, body, signal);
    const { result, error } = await answer.catch((cause: unknown) => {
      const why = signal.aborted ? `within ${ms} ms` : `(${(cause as NodeJS.ErrnoException).code ?? messageOf(cause)})`;
      throw new EnvironmentError(`The agent on ${node.name} did not answer ${name} ${why}`, { cause });
    });
    if (error !== undefined) throw new EnvironmentError(`The agent on ${node.name} failed at ${name}: ${error}`);
    return result as ReturnType<AgentCalls[Name]>;
  }

  return {
    run: (body) => call('run', body, (body.timeoutMs ?? RUN_TIMEOUT_MS) + deadlineMs),
    census: (body) => call('census', body),
    read: (body) => call('read', body),
    conceal: (body) => call('conceal', body),
    presentDisk: (body) => call('presentDisk', body),
    withdrawDisk: (body) => call('withdrawDisk', body),
    arm: (body) => call('arm', body),
    armCni: (body) => call('armCni', body),
    disarm: (body) => call('disarm', body),
    proxyDrivers: (body) => call('proxyDrivers', body),
    setDriver: (body) => call('setDriver', body),
  };
}

async function post(exchange: string, name: string, body: unknown, signal: AbortSignal) {
  // A socket's path may have only 107 bytes, so its folder is named by a descriptor.
  const folder = openSync(exchange, 'r');
  try {
    return await postTo({ socketPath: `/proc/self/fd/${folder}/${CONTROL_SOCKET}`, agent: false }, name, body, signal);
  } finally {
    closeSync(folder);
  }
}
