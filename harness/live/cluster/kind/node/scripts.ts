// Shell that runs inside nodes, the same on built and official images. `AGENT_HOME/settings` holds their variables.
import { AGENT_HOME, CRI_PROXY_SOCKET, directSocket, EXCHANGE } from '../../../../agent/paths.ts';
import { ETCD_TAG, programImage } from '../image/programs.ts';
import { AGENT_MAY_START, AGENT_UNIT, DISCOVERY_FILE } from './configuration.ts';
import { LOGIND_SCRIPT } from './power.ts';
import { IMAGES_LOADED } from '../../units.ts';

/** Within a node's exchange. If it is there, it runs in place of /usr/bin/kubelet. */
export const OTHER_KUBELET = 'kubelet';

const prepare = String.raw`#!/bin/bash
set -euo pipefail
source ${AGENT_HOME}/settings
subnet=$(ip -4 route show dev eth0 scope link | head -n1 | cut -d' ' -f1)
gateway=$(ip -4 route show default | cut -d' ' -f3)

# Nothing leaves the cluster's network. The host, at the gateway's address, is only answered.
if $sealed && command -v nft >/dev/null; then
  nft -f - <<RULES
table inet seal {
  chain out {
    type filter hook postrouting priority 200
    oifname "eth0" ip daddr != $subnet counter drop
    oifname "eth0" ip daddr $gateway ct direction original counter drop
    oifname "eth0" meta nfproto ipv6 counter drop
  }
}
RULES
elif $sealed; then
  iptables -t mangle -A POSTROUTING -o eth0 ! -d "$subnet" -j DROP
  iptables -t mangle -A POSTROUTING -o eth0 -d "$gateway" -m conntrack --ctdir ORIGINAL -j DROP
fi

# The kubelet writes these machine-wide settings. Private copies keep the host's unchanged.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1; do
  IFS== read -r name value <<<"$setting"
  copy=/run/sysctl-$(basename "$name")
  echo "$value" >"$copy"
  mount --bind "$copy" "/proc/sys/$name"
done
mkdir -p "$(dirname ${CRI_PROXY_SOCKET})"

# The rest is for the first boot only: kind and the agent may change these files afterwards.
[[ ! -e /kind/prepared ]] || exit 0
[[ ! -e ${AGENT_HOME}/containerd.toml ]] || install -D -m644 ${AGENT_HOME}/containerd.toml /etc/containerd/config.toml
# Pod addresses with real CNI ADD and DEL, but no routes between nodes.
host=$(ip -4 -o addr show eth0 | sed -E 's#.*\.([0-9]+)/.*#\1#')
mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-pods.conflist <<CNI
{"cniVersion": "0.3.1", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local",
  "dataDir": "/var/lib/cni/networks", "routes": [{"dst": "0.0.0.0/0"}], "ranges": [[{"subnet": "10.244.$host.0/24"}]]}}]}
CNI
touch /kind/prepared
`;

const loadImages = String.raw`#!/bin/bash
set -euo pipefail
shopt -s nullglob
[[ ! -e ${IMAGES_LOADED} ]] || exit 0
images() { ctr --namespace k8s.io images "$@" >/dev/null; }

# The control plane gets the processors first. Once its API server listens, kubeadm mostly waits.
joining() { [[ -e /var/lib/kubelet/config.yaml ]]; }
listening() { timeout 1 bash -c ': </dev/tcp/$0/6443' "${'$'}{HOSTNAME%-worker*}-control-plane" 2>/dev/null; }
[[ $HOSTNAME == *-control-plane ]] || until joining || listening; do sleep 1; done
touch ${AGENT_MAY_START}
systemctl start ${AGENT_UNIT}

if [[ $HOSTNAME == *-control-plane ]]; then
  loads=()
  for name in $(kubeadm config images list --kubernetes-version "$(</kind/version)" 2>/dev/null); do
    program=$(basename "$name" | cut -d: -f1)
    archive=${AGENT_HOME}/images/control-plane/$program.tar
    [[ -e $archive ]] || continue
    [[ $program != etcd ]] || name=$(cut -d: -f1 <<<"$name"):${ETCD_TAG}
    (images import "$archive" && images tag --force "${programImage('$program')}" "$name") &
    loads+=($!)
  done
  for load in "${'$'}{loads[@]}"; do wait "$load"; done
fi
for archive in ${AGENT_HOME}/images/*.tar; do images import "$archive"; done
touch ${IMAGES_LOADED}
`;

const awaitImages = `#!/bin/sh
until [ -e ${IMAGES_LOADED} ]; do sleep 0.1; done
`;

// The API server's address and authority, and no credentials. The key is the last thing that kubeadm writes there.
const writeDiscovery = `#!/bin/bash
set -euo pipefail
admin=/etc/kubernetes/admin.conf
until grep -qs client-key-data $admin; do sleep 0.5; done
cat >${DISCOVERY_FILE} <<KUBECONFIG
apiVersion: v1
kind: Config
clusters:
- name: ""
  cluster:
$(grep -E '^ +(server|certificate-authority-data):' $admin)
KUBECONFIG
`;

// kubeadm writes flags for its own release, which need not be the kubelet's.
const kubelet = String.raw`#!/bin/bash
program=/usr/bin/kubelet
[[ ! -e ${EXCHANGE}/${OTHER_KUBELET} ]] || program=${EXCHANGE}/${OTHER_KUBELET}
version=$("$program" --version) || exit
IFS=. read -r _ minor _ <<<"$version"
flags=()
for flag in $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS; do
  case $flag in
    --container-runtime=* | --container-runtime-endpoint=*) ;;
    --pod-infra-container-image=*) ((minor >= 35)) || flags+=("$flag") ;;
    *) flags+=("$flag") ;;
  esac
done
((minor >= 24)) || flags+=(--container-runtime=remote)
socket=${CRI_PROXY_SOCKET}
((minor < 29)) || socket=${directSocket(CRI_PROXY_SOCKET)}
# An old kubeadm starts the kubelet before it writes these. On a slow host its restarts would pass for a crash loop.
until [[ -e /etc/kubernetes/kubelet.conf || -e /etc/kubernetes/bootstrap-kubelet.conf ]]; do sleep 0.2; done
exec "$program" --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf \
  --config=/var/lib/kubelet/config.yaml --v=2 --container-runtime-endpoint=unix://$socket "${'$'}{flags[@]}"
`;

// The host's own loader and libraries are used only where the node's will not do.
const node = `#!/bin/sh
program=${AGENT_HOME}/libexec/node
"$program" --version >/dev/null 2>&1 && exec "$program" "$@"
exec ${AGENT_HOME}/lib/loader/node --library-path ${AGENT_HOME}/lib "$program" "$@"
`;

/** By path within `AGENT_HOME`. */
export const NODE_SCRIPTS = {
  'sbin/prepare': prepare,
  'sbin/load-images': loadImages,
  'sbin/await-images': awaitImages,
  'sbin/write-discovery': writeDiscovery,
  'sbin/kubelet': kubelet,
  'sbin/logind': LOGIND_SCRIPT,
  'bin/node': node,
};
