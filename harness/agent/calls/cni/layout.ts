import { basename, dirname, join } from 'node:path';

/** What the fault keeps beside a plugin: on the same filesystem, so that the two can swap places atomically. */
export function filesBeside(plugin: string) {
  const folder = join(dirname(plugin), '.kube-teardown');
  return {
    folder,
    real: join(folder, basename(plugin)),
    rules: join(folder, 'rules.json'),
    scratch: join(folder, 'scratch'),
  };
}
