import type { AgentClient } from '../../agent/protocol.ts';
import { secrets } from '../cluster/secrets.ts';

/** A Secret holds at most a mebibyte, so this many stay within an agent's largest request. */
const VALUES_PER_CALL = 2;

/** In characters, for a cluster that may have any number of Secrets. Knowing a character takes about 200 bytes. */
export const SECRET_LIMITS = { each: 2048, all: 500_000 };

/**
 * Has this process keep Secrets' values out of what it saves, and the agents out of their spools. An agent that cannot
 * be told is no failure, as what it reports is redacted again here.
 */
export function concealment(agents: Pick<AgentClient, 'conceal'>[], limits = { each: Infinity, all: Infinity }) {
  const known = new Set<string>();

  async function tell(agent: (typeof agents)[number], values: string[]) {
    for (let at = 0; at < values.length; at += VALUES_PER_CALL) {
      await agent.conceal({ values: values.slice(at, at + VALUES_PER_CALL) });
    }
  }

  /** Each has the limits to itself. */
  function learner() {
    let room = limits.all;
    return (values: string[]): void => {
      const fresh: string[] = [];
      // Passwords and keys are short, so they come before certificates and whole files.
      for (const value of values.toSorted((a, b) => a.length - b.length)) {
        if (known.has(value) || value.length > Math.min(limits.each, room)) continue;
        known.add(value);
        fresh.push(value);
        room -= value.length;
      }
      for (const value of fresh) secrets.learn(value);
      for (const agent of agents) tell(agent, fresh).catch(() => {});
    };
  }

  return {
    learn: learner(),
    learnMountOptions: learner(),
    /** For an agent that may have started anew. */
    remind: (agent: (typeof agents)[number]): void => void tell(agent, [...known]).catch(() => {}),
  };
}
