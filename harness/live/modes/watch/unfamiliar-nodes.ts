import { EnvironmentError } from '../../../errors.ts';
import type { World } from '../../../judging/world/world.ts';

const SERVICES = [
  ['kubelet', 'kubelet'],
  ['containerd', 'container runtime'],
] as const;

/**
 * An agent's first census came through its node's kubelet and runtime. If it shows either as down, it is looking in the
 * wrong place, and every deadline there will be suspended. Throws if that is so of every node.
 */
export function noteUnfamiliarNodes({ nodes }: World, note: (line: string) => void): void {
  const observed = [...nodes.values()].filter(({ daemons }) => daemons.size > 0);
  const problems = observed.flatMap(({ name, daemons }) => {
    const missing = SERVICES.filter(([daemon]) => daemons.get(daemon)?.state === 'down').map(([, words]) => words);
    return missing.length > 0 ? `${name} cannot be judged: no ${missing.join(' or ')} is a child of its PID 1` : [];
  });
  const hint = 'docs/existing-clusters.md says what a node needs';
  if (problems.length > 0 && problems.length === observed.length) throw new EnvironmentError(`${problems[0]}. ${hint}`);
  for (const problem of problems) note(`${problem}. ${hint}`);
}
