import { createHash } from 'node:crypto';
import type { Runtime } from './runtime.ts';

const STORAGE = 'containers/storage/overlay-containers';
const TYPE = 'io.kubernetes.cri-o.ContainerType';
/** A writable layer's folder, in which the root file system is mounted. */
const LAYER = /^(\/.*\/overlay\/[0-9a-f]{64})\/merged$/;
const PINNED = /^\/.*\/(ipc|uts|user|pid)ns\/[0-9a-f-]{36}$/;
const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** `hashSandboxID` in its internal/hostport, for nftables: the first 80 bits of a digest, in base 32. */
function ruleMark(sandbox: string): string {
  const bits = BigInt(`0x${createHash('sha256').update(sandbox).digest('hex').slice(0, 20)}`);
  return bits
    .toString(32)
    .padStart(16, '0')
    .replaceAll(/./g, (digit) => BASE32[parseInt(digit, 32)]!);
}

/** With its default folders. A sandbox has no process unless its pod shares a PID namespace, or `drop_infra_ctr` is off. */
export const criO: Runtime = {
  name: 'crio',
  socket: '/run/crio/crio.sock',
  folders: ['/var/lib/containers', '/run/containers', '/var/lib/crio', '/run/crio'],
  helpers: /^(conmon(rs)?|pinns|runc(:\[.*)?|crun)$/,
  bundles: `/run/${STORAGE}`,
  specFile: 'userdata/config.json',
  pidFile: 'userdata/pidfile',
  names: (annotations) => ({
    name: annotations[TYPE] === 'sandbox' ? undefined : annotations['io.kubernetes.container.name'],
    sandbox: annotations['io.kubernetes.cri-o.SandboxID'],
  }),
  pathsOf: ({ root, namespaces }) => [
    ...(LAYER.exec(root)?.slice(1) ?? []),
    ...namespaces.filter((path) => PINNED.test(path)),
  ],
  ruleMark,
  sandboxes: `/var/lib/${STORAGE}`,
  isSandbox: (annotations) => annotations[TYPE] === 'sandbox',
  // The last two have conmon's link to its sockets, and its exit files.
  records: [`/var/lib/${STORAGE}`, '/run/runc', '/run/crun', '/run/crio', '/run/crio/exits'],
  // CRI-O removes conmon's other copy, in /run/crio/exits, at once.
  reaped: { folder: `/var/lib/${STORAGE}`, file: 'userdata/exit' },
  netns: { folders: ['/run/netns'], name: /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/ },
  sessionFile: /\/userdata\/(ctl|attach)\b/,
  openPin: /\/run\/(?:net|ipc|uts|user)ns\/([0-9a-f-]{36})$/,
  log: { crash: /level=(fatal|panic)/, error: /level=error/, place: /msg="(\w+)/ },
};
