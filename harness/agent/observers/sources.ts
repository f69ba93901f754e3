// Checks one source against another, to find an observer that looks in the wrong place and so would see nothing.
import { existsSync } from 'node:fs';
import { shortId } from '../../history/short-id.ts';
import { AUDIT_LOG, KUBELET_ROOT } from '../paths.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { anyProcessIn, podCgroups } from './cgroups.ts';
import { namesIn, readText } from './files.ts';
import { kubeletRoot, realFolder } from './kubelet-root.ts';
import { namespaceOf } from './uses.ts';

const CONTAINER_ID = /[0-9a-f]{64}/;

/** A container that runs in a pod's cgroup and was not found among the runtime's bundles. */
export function unknownContainer(hierarchy: string, runtime: Runtime, isKnown: (id: string) => boolean) {
  for (const { folder } of podCgroups(hierarchy)) {
    for (const name of namesIn(folder)) {
      const id = CONTAINER_ID.exec(name)?.[0];
      const pid = id && !isKnown(id) && anyProcessIn(`${folder}/${name}`);
      const command = pid && readText(`/proc/${pid}/comm`)?.trim();
      if (command && !runtime.helpers.test(command)) {
        return `container ${shortId(id)} runs, and ${runtime.bundles} does not describe it`;
      }
    }
  }
  return undefined;
}

/** Each of these is there on a node that runs a pod. */
export function missingHoldings(runtime: Runtime): string | undefined {
  const missing = [`${kubeletRoot()}/pods`, runtime.sandboxes].find((folder) => !existsSync(folder));
  return missing && `pods run, and there is no ${missing}`;
}

export function hiddenMounts(kubelet: number | undefined): string | undefined {
  const namespace = kubelet && namespaceOf(kubelet);
  if (!namespace) return undefined;
  if (namespace !== namespaceOf('self')) return 'the kubelet has a mount namespace of its own';
  const folder = realFolder(flagOf(kubelet, 'root-dir')?.replace(/\/+$/, '') ?? KUBELET_ROOT);
  return folder === kubeletRoot() ? undefined : `the kubelet's folder is ${folder}, not ${kubeletRoot()}`;
}

/** Old releases make the log only for its first entry, so its absence says nothing. */
export function missingAuditLog(apiServer: number | undefined): string | undefined {
  if (!apiServer || !readText(`/proc/${apiServer}/cmdline`)) return undefined;
  const isLogging = flagOf(apiServer, 'audit-log-path') === AUDIT_LOG && flagOf(apiServer, 'audit-policy-file');
  return isLogging ? undefined : `the API server keeps no audit log in ${AUDIT_LOG}`;
}

export function flagOf(pid: number, name: string): string | undefined {
  const words = readText(`/proc/${pid}/cmdline`) ?? '';
  return [...words.matchAll(new RegExp(`\0--${name}[=\0]([^\0]*)`, 'g'))].at(-1)?.[1];
}
