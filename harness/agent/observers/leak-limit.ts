// A file that every pod leaves, such as conmon's link, would keep every pod of a soak in the agent and in the judge.
import { dirname } from 'node:path';

/** For each folder, so that one leak crowds out no other. */
export const MOST_LEAKING_PODS = 256;

interface Left {
  path: string;
  pod: string;
}

/** Gives what finds, at each look, the paths that are not to be reported. A pod keeps its place while it has a file there. */
export function leakLimit(): (files: Left[]) => Set<string> {
  let podsByFolder = new Map<string, Set<string>>();

  function admit({ path, pod }: Left): boolean {
    const pods = podsByFolder.get(dirname(path)) ?? new Set<string>();
    if (pods.size < MOST_LEAKING_PODS) podsByFolder.set(dirname(path), pods.add(pod));
    return pods.has(pod);
  }

  return (files) => {
    const admitted = files.filter(({ path, pod }) => podsByFolder.get(dirname(path))?.has(pod));
    podsByFolder = new Map();
    for (const file of admitted) admit(file);
    return new Set(files.filter((file) => !admit(file)).map(({ path }) => path));
  };
}
