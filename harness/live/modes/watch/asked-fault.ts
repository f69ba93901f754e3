// A fault that a watched command asks for. However the asking ends, it is healed.
import { EnvironmentError, messageOf, UsageError } from '../../../errors.ts';
import { shortNode } from '../../../judging/report/wording.ts';
import { ONLY_OBSERVED } from '../../cluster/existing/start.ts';
import type { Cluster, ClusterNode } from '../../cluster/types.ts';
import { faultNamed, injectNamed } from '../../scenario/faults/by-name.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { RunningScript } from '../../scenario/script/running-script.ts';

interface Asked {
  name: string;
  node?: string;
  ms: number;
}

export async function injectAsked(
  observed: ObservedCluster,
  { name, node: typed, ms }: Asked,
  { run, say, signal }: { run: string; say: (line: string) => void; signal: AbortSignal },
): Promise<void> {
  const { cluster } = observed;
  if (cluster.existing) throw new UsageError(`${ONLY_OBSERVED}, so fault is refused`);
  const takesNode = faultNamed(name).parameters.includes('node');
  const node = nodeNamed(cluster, typed);
  const what = takesNode ? `${name} on ${node.name}` : name;
  const { workers, controlPlane } = cluster;
  const script = new RunningScript(observed, { run, workers, disturbs: [...workers, controlPlane], signal });
  const failures: unknown[] = [];
  try {
    const standThenHeal = await injectNamed(script, name, node);
    script.noteWitness(`the fault ${what}`, true);
    say(`landed: ${what}`);
    await standThenHeal(ms);
  } catch (error) {
    failures.push(error);
    // A suite may ignore the exit code, and must not pass for having survived a fault that it never had.
    if (!signal.aborted && !(error instanceof UsageError))
      script.noteWitness(`the fault ${what} (${messageOf(error)})`, false);
  }
  for (const failure of await script.healAll()) {
    failures.push(new EnvironmentError(failure));
    script.noteWitness(`the end of the fault ${what} (${failure})`, false);
  }
  script.close();
  if (failures.length > 0) throw failures[0];
  say(`healed: ${what}`);
}

function nodeNamed({ workers, controlPlane }: Cluster, typed: string | undefined): ClusterNode {
  const nodes = [...workers, controlPlane];
  const node = nodes.find(({ name }) => typed === undefined || typed === name || typed === shortNode(name));
  if (node) return node;
  throw new UsageError(`There is no node "${typed}". The nodes are ${nodes.map(({ name }) => name).join(', ')}.`);
}
