import { existsSync, lstatSync } from 'node:fs';
import { containerd } from './containerd.ts';
import { criO } from './cri-o.ts';
import type { Runtime } from './runtime.ts';

/** Of two that are enabled, the later was put there on purpose: kind's image and Docker bring containerd anyway. */
export const RUNTIMES: [Runtime, ...Runtime[]] = [containerd, criO];

/** What a history calls the runtime's daemon and its journal, whichever runtime it is. */
export const RUNTIME_DAEMON = 'containerd';

export const ENABLED_UNITS = '/etc/systemd/system/multi-user.target.wants';
const UNIT_FOLDERS = ['/etc/systemd/system', '/lib/systemd/system', '/usr/local/lib/systemd/system'];

/** It need not have run yet. With none of them the first is assumed, and the observers say what they cannot find. */
export const installedRuntime = (): Runtime =>
  RUNTIMES.findLast(({ name }) => lstatSync(`${ENABLED_UNITS}/${name}.service`, { throwIfNoEntry: false })) ??
  RUNTIMES.find(({ name }) => UNIT_FOLDERS.some((folder) => existsSync(`${folder}/${name}.service`))) ??
  RUNTIMES[0];
