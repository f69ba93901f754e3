import { createHash } from 'node:crypto';
import type { Runtime } from './runtime.ts';

const ROOT = '/var/lib/containerd';
const STATE = '/run/containerd';
const SOCKET = `${STATE}/containerd.sock`;
const CRI_PLUGIN = 'io.containerd.grpc.v1.cri';
const ANNOTATION = 'io.kubernetes.cri';

/** `SocketAddress` in its shim package. */
const shimSocket = (sandbox: string) =>
  `${STATE}/s/${createHash('sha256').update(`${SOCKET}/k8s.io/${sandbox}`).digest('hex')}`;

const SHIMS_ANSWER =
  /^time="[^"]*" level=\w+ msg="received (?:container )?exit event [^:]*:(?:\\")?([0-9a-f]{64})(.*)(?:exited_at|ExitedAt):/;
/** What it logs there if the shim did not answer. */
const NO_ANSWER = 255;

/** From `startContainerExitMonitor`. Its other lines of a TaskExit may have the 137 that it makes up for a dead shim. */
function reapedInLine(text: string) {
  const [, id, fields = ''] = SHIMS_ANSWER.exec(text) ?? [];
  const exitCode = Number(/(?:exit_status|ExitStatus):(\d+)/.exec(fields)?.[1] ?? 0);
  return id === undefined || exitCode === NO_ANSWER ? undefined : { id, exitCode };
}

export const containerd: Runtime = {
  name: 'containerd',
  socket: SOCKET,
  folders: [ROOT, STATE],
  helpers: /^(containerd-shim|runc(:\[.*)?|crun)$/,
  bundles: `${STATE}/io.containerd.runtime.v2.task/k8s.io`,
  specFile: 'config.json',
  pidFile: 'init.pid',
  names: (annotations) => ({
    name: annotations[`${ANNOTATION}.container-name`],
    sandbox: annotations[`${ANNOTATION}.sandbox-id`],
  }),
  pathsOf: ({ name, sandbox }) => (name === undefined && sandbox ? [shimSocket(sandbox)] : []),
  sandboxes: `${ROOT}/${CRI_PLUGIN}/sandboxes`,
  records: [
    `${ROOT}/${CRI_PLUGIN}/containers`,
    `${STATE}/${CRI_PLUGIN}/containers`,
    `${STATE}/${CRI_PLUGIN}/sandboxes`,
    `${STATE}/${CRI_PLUGIN}/image-volumes`,
    `${STATE}/runc/k8s.io`,
  ],
  reaped: { inLine: reapedInLine },
  netns: {
    folders: ['/run/netns', `${STATE}/${CRI_PLUGIN}/netns`],
    name: /^cni-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/,
  },
  // An exec's FIFOs are beside its container's, under an id of their own.
  sessionFile: /\/([0-9a-f]{64})\/io\/\d+\/(?!\1)/,
  log: { crash: /^containerd: |level=(fatal|panic)/, error: /level=error/, place: /msg="(\w+)/ },
};
