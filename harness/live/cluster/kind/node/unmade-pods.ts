// What a kubelet says when its runtime cannot make a sandbox or a container. There is then no log of the pod's to show.

/** In the line with which a pod's worker gives up, from 1.17 on. It serves `grep -E` too. */
export const NOT_MADE = /with Create(PodSandbox|Container)Error: /;
/** The kubelet tries again every 10 to 15 s. */
const FAILURES_THAT_LAST = 3;
/** On a starved host a call runs out of time, and the next finds its name taken by that one. */
const MAY_PASS = /deadline ?exceeded|timed out|timeout|cancell?ed|code = Unavailable|is reserved|already in use/i;

/** By the kubelet's lines in a node's status. While there is `hope`, only a refusal that keeps coming counts. */
export function whyUnmade(status: string, node: string, pods: string[], { hope = true } = {}): string | undefined {
  const failures = status.split('\n').filter((line) => NOT_MADE.test(line) && !(hope && MAY_PASS.test(line)));
  for (const pod of pods) {
    const own = failures.filter((line) => line.includes(`${pod}-${node}`));
    if (own.length < (hope ? FAILURES_THAT_LAST : 1)) continue;
    const [, what, words = ''] = own.at(-1)!.split(NOT_MADE);
    const thing = what === 'Container' ? 'container' : 'sandbox';
    return `the runtime cannot create a ${thing} for ${pod} on ${node}: ${runtimesWords(words)}`;
  }
  return undefined;
}

/** The kubelet has quoted them up to three times. */
const runtimesWords = (quoted: string): string =>
  quoted
    .replace(/^.*?rpc error: code = \w+ desc = |^\\*"/, '')
    .replace(/\\"" pod=.*|"$/, '')
    .replaceAll(/\\+n/g, ' ')
    .replaceAll(/\\+"/g, '"')
    .trim();
