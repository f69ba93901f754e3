import { AGENT_HOME, EXCHANGE } from '../../../../agent/paths.ts';
import { IMAGES_UNIT } from '../../units.ts';
import { POWER_FILES } from './power.ts';

export const AGENT_UNIT = 'kube-teardown-agent.service';
export const PREPARE_UNIT = 'kube-teardown-prepare.service';
/** On a node's first boot, the unit that loads the images chooses when the agent starts. */
export const AGENT_MAY_START = '/var/lib/kube-teardown-agent-may-start';
/** The control plane writes it, in a folder that every node mounts, and the workers find the API server by it. */
export const DISCOVERY_FILE = '/kube-teardown-discovery/kubeconfig';
const DISCOVERY_UNIT = 'kube-teardown-discovery.service';
/** Within a node's exchange: how its daemons are faring, written for as long as the file is there. */
export const BOOT_STATUS = 'boot-status';
const STATUS_UNIT = 'kube-teardown-boot-status.service';
const UNITS = '/etc/systemd/system';

/** By path in the node. Each is mounted on its own, beside what the image has there. */
export const nodeFiles = (runtime: string): Record<string, string> => ({
  ...POWER_FILES,
  [`${UNITS}/${PREPARE_UNIT}`]: `[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=${AGENT_HOME}/sbin/prepare
`,
  [`${UNITS}/${IMAGES_UNIT}`]: `[Unit]
After=${runtime}.service
StartLimitIntervalSec=0
[Service]
ExecStart=${AGENT_HOME}/sbin/load-images
RemainAfterExit=yes
Restart=on-failure
RestartSec=1
`,
  [`${UNITS}/${DISCOVERY_UNIT}`]: `[Unit]
ConditionHost=*-control-plane
ConditionPathExists=!${DISCOVERY_FILE}
[Service]
ExecStart=${AGENT_HOME}/sbin/write-discovery
`,
  // Causes come before what they break.
  [`${UNITS}/${STATUS_UNIT}`]: `[Unit]
ConditionPathExists=${EXCHANGE}/${BOOT_STATUS}
[Service]
ExecStart=${AGENT_HOME}/sbin/write-boot-status ${PREPARE_UNIT} ${runtime}.service ${IMAGES_UNIT} ${AGENT_UNIT} kubelet.service
`,
  // In the root slice, so that its weight counts against the pods' and not only against other services'.
  // V8's flags keep the agent's heap small and its collector on one thread.
  [`${UNITS}/${AGENT_UNIT}`]: `[Unit]
After=${PREPARE_UNIT}
ConditionPathExists=${AGENT_MAY_START}
StartLimitIntervalSec=0
[Service]
ExecStart=${AGENT_HOME}/bin/node --max-semi-space-size=4 --single-threaded-gc ${AGENT_HOME}/agent.cjs
SyslogIdentifier=kube-teardown-agent
Restart=always
RestartSec=200ms
Slice=-.slice
CPUWeight=1000
Nice=-10
`,
  // Requires: a node that could not be sealed runs nothing.
  [`${UNITS}/${runtime}.service.d/50-kube-teardown.conf`]: `[Unit]
Requires=${PREPARE_UNIT}
After=${PREPARE_UNIT}
Wants=${AGENT_UNIT} ${IMAGES_UNIT} ${DISCOVERY_UNIT} ${STATUS_UNIT}
StartLimitIntervalSec=0
[Service]
RestartSec=1
`,
  [`${UNITS}/kubelet.service.d/50-kube-teardown.conf`]: `[Unit]
After=${AGENT_UNIT}
[Service]
ExecStartPre=${AGENT_HOME}/sbin/await-images
ExecStart=
ExecStart=${AGENT_HOME}/sbin/kubelet
`,
  // The official image's would set the host's kernel.pid_max and fs.protected_*. Those under net are the node's own.
  [`${UNITS}/systemd-sysctl.service.d/50-kube-teardown.conf`]: `[Service]
ExecStart=
ExecStart=/lib/systemd/systemd-sysctl --prefix=net
`,
  '/etc/systemd/journald.conf.d/50-kube-teardown.conf': `[Journal]
Storage=persistent
SystemMaxUse=128M
SystemMaxFileSize=16M
RateLimitIntervalSec=0
ReadKMsg=no
`,
  // kind applies this file. The official one starts a provisioner, which cannot reach the API without kube-proxy.
  '/kind/manifests/default-storage.yaml': `apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard}
provisioner: kubernetes.io/no-provisioner
`,
});
