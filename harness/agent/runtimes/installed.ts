import { existsSync } from 'node:fs';
import { containerd } from './containerd.ts';
import type { Runtime } from './runtime.ts';

export const RUNTIMES: [Runtime, ...Runtime[]] = [containerd];

/** What a history calls the runtime's daemon and its journal, whichever runtime it is. */
export const RUNTIME_DAEMON = 'containerd';

export const ENABLED_UNITS = '/etc/systemd/system/multi-user.target.wants';
const UNIT_FOLDERS = ['/etc/systemd/system', '/lib/systemd/system', '/usr/local/lib/systemd/system'];

/** It need not have run yet. With none of them the first is assumed, and the observers say what they cannot find. */
export const installedRuntime = (): Runtime =>
  RUNTIMES.find(({ name }) => UNIT_FOLDERS.some((folder) => existsSync(`${folder}/${name}.service`))) ?? RUNTIMES[0];
