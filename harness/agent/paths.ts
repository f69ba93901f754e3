// Where things are inside a node.

/** Mounted read-only: `bin/node` and `agent.cjs`. */
export const AGENT_HOME = '/opt/kube-teardown';
/** Mounted from a folder of the host that belongs to this node alone. */
export const EXCHANGE = '/kube-teardown';
/** Within the exchange. The harness makes the spool's folder, so that it may delete from it without being root. */
export const SPOOL_FOLDER = 'spool';
export const CONTROL_SOCKET = 'agent.sock';
/** Survives the agent and a reboot of the node. */
export const AGENT_STATE = '/var/lib/kube-teardown';

/** In the image of the agent that runs as a pod, where `EXCHANGE` is a volume in memory. */
export const POD_NODE = '/usr/local/bin/node';
export const POD_COMMAND = ['/usr/local/bin/sh', `${AGENT_HOME}/start.sh`];
export const POD_RELAY = [POD_NODE, '--jitless', '--no-expose-wasm', `${AGENT_HOME}/relay.cjs`];

export const CRI_PROXY_SOCKET = '/run/kube-teardown/cri.sock';
/** Beside a CRI proxy's socket, the one for a client whose headers need no mending, which costs a fifth less. */
export const directSocket = (socket: string): string => socket.replace(/(\.sock)?$/, '-direct.sock');
/** Short paths to the folders of other drivers' sockets. */
export const SOCKET_LINKS = '/run/kube-teardown/csi';
export const KUBELET_ROOT = '/var/lib/kubelet';
export const POD_LOGS = '/var/log/pods';
export const LOG_LINKS = '/var/log/containers';
export const KUBELET_KUBECONFIG = '/etc/kubernetes/kubelet.conf';
export const STATIC_POD_FOLDER = '/etc/kubernetes/manifests';
/** On the control plane. The API server rotates it. */
export const AUDIT_LOG = '/var/log/kubernetes/audit.log';
/** The file at the root of a volume to which each of our pods appends its uid, a line at a time. */
export const LEDGER_FILE = 'kube-teardown.ledger';
export const CSI_DRIVER = 'loop.kube-teardown.test';
export const driverSockets = (kubeletRoot: string) => ({
  endpoint: `${kubeletRoot}/plugins/${CSI_DRIVER}/csi.sock`,
  registration: `${kubeletRoot}/plugins_registry/${CSI_DRIVER}-reg.sock`,
});
