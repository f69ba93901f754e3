import type { Runtime } from './runtime.ts';

const STORAGE = 'containers/storage/overlay-containers';
const TYPE = 'io.kubernetes.cri-o.ContainerType';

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
    podName: `${annotations['io.kubernetes.pod.namespace']}/${annotations['io.kubernetes.pod.name']}`,
  }),
  sandboxes: `/var/lib/${STORAGE}`,
  isSandbox: (annotations) => annotations[TYPE] === 'sandbox',
  records: [`/var/lib/${STORAGE}`, '/run/runc', '/run/crun'],
  netns: { folders: ['/run/netns'], name: /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/ },
  log: { crash: /level=(fatal|panic)/, error: /level=error/, place: /msg="(\w+)/ },
};
