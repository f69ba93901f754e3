import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Downloads and builds. Safe to delete at any time when nothing is being set up. */
export const cacheFolder = (): string => folder('cache', process.env.XDG_CACHE_HOME, '.cache');

/** One folder for each cluster: the record of what must be removed. */
export const stateFolder = (): string => folder('state', process.env.XDG_STATE_HOME, '.local/state');

function folder(name: string, xdg: string | undefined, usual: string) {
  const home = process.env.KUBE_TEARDOWN_HOME;
  return home ? resolve(home, name) : resolve(xdg || join(homedir(), usual), 'kube-teardown');
}
