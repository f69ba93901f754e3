// Shell that runs inside nodes, the same on built and official images. `AGENT_HOME/settings` holds their variables.
import { AGENT_HOME, CRI_PROXY_SOCKET, directSocket, EXCHANGE } from '../../../../agent/paths.ts';
import { CONTROL_PLANE_PROGRAMS, ETCD_TAG, programImage } from '../image/programs.ts';
import { AGENT_MAY_START, AGENT_UNIT, BOOT_STATUS, DISCOVERY_FILE } from './configuration.ts';
import { LOGIND_SCRIPT } from './power.ts';
import { NOT_MADE } from './unmade-pods.ts';
import { IMAGES_LOADED } from '../../units.ts';

/** Within a node's exchange. If it is there, it runs in place of /usr/bin/kubelet. */
export const OTHER_KUBELET = 'kubelet';

/** Within a node's exchange, what kind writes for kubeadm, and the folder of the kubelet's serving certificate. */
export const KUBEADM_CONFIG = 'kubeadm.conf';
export const KUBELET_PKI = 'kubelet-pki';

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

# On cgroup v1 systemd mounts the controllers that the host has not, and every node then has the same root, the only group
# with a release_agent. Each kubelet would take the others' pods for its own orphans, and try to remove them every 2 s.
for hierarchy in $(findmnt -nl -o target -t cgroup | grep -E '/(hugetlb|misc|net_|perf_event|rdma)'); do
  [[ -e $hierarchy/release_agent ]] || continue
  umount --recursive "$hierarchy" || echo "$hierarchy stays shared with the other nodes" >&2
done
# It also leaves a folder and links for each that it could not mount, which a runtime takes for the controller.
if [[ -n $(find /sys/fs/cgroup -maxdepth 1 -type d -empty) ]]; then
  mount -o remount,rw /sys/fs/cgroup && find /sys/fs/cgroup -maxdepth 1 -type d -empty -delete &&
    find /sys/fs/cgroup -maxdepth 1 -xtype l -delete || echo "/sys/fs/cgroup keeps folders with no controller" >&2
fi
mkdir -p "$(dirname ${CRI_PROXY_SOCKET})"

# The rest is for the first boot only: kind and the agent may change these files afterwards.
[[ ! -e /kind/prepared ]] || exit 0
[[ ! -e ${AGENT_HOME}/containerd.toml ]] || install -D -m644 ${AGENT_HOME}/containerd.toml /etc/containerd/config.toml
role=worker
[[ $HOSTNAME != *-control-plane ]] || role=control-plane
if [[ -e ${AGENT_HOME}/store/$role.tar ]]; then
  mkdir -p /var/lib/containerd
  tar -C /var/lib/containerd -xf ${AGENT_HOME}/store/$role.tar
fi
ln -sf ${EXCHANGE}/${KUBEADM_CONFIG} /kind/kubeadm.conf
if [[ -e ${EXCHANGE}/${KUBELET_PKI} ]]; then
  install -D -m600 -t /var/lib/kubelet/pki ${EXCHANGE}/${KUBELET_PKI}/*
  rm -r ${EXCHANGE}/${KUBELET_PKI}
fi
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
source ${AGENT_HOME}/settings
[[ ! -e ${IMAGES_LOADED} ]] || exit 0
if [[ $runtime == containerd ]]; then
  load() { ctr --namespace k8s.io images import $importFlags "$1"; }
  tag() { ctr --namespace k8s.io images tag --force "$@"; }
elif command -v podman; then
  load() { podman load --quiet --input "$1"; }
  tag() { podman tag "$@"; }
else
  load() { skopeo copy --quiet "docker-archive:$1" "containers-storage:$(nameIn "$1")"; }
  nameIn() { tar -xOf "$1" manifest.json | sed -E 's/.*"RepoTags":\["([^"]+)".*/\1/'; }
  tag() { skopeo copy --quiet "containers-storage:$1" "containers-storage:$2"; }
fi >/dev/null

archives=(${AGENT_HOME}/images/*.tar)
# The store had these at first, but a kubelet may have collected them since.
[[ ! -e ${AGENT_MAY_START} ]] || archives+=(${AGENT_HOME}/images/stored/*.tar)
# Nodes that are still booting get the processors first. From here on kubeadm uses only one for a while.
until [[ -s /kind/kubeadm.conf ]]; do sleep 0.5; done
touch ${AGENT_MAY_START}
systemctl start ${AGENT_UNIT}

if [[ $HOSTNAME == *-control-plane ]]; then
  loads=()
  for name in $(kubeadm config images list --kubernetes-version "$(</kind/version)" 2>/dev/null); do
    program=$(basename "$name" | cut -d: -f1)
    [[ " etcd ${CONTROL_PLANE_PROGRAMS.join(' ')} " == *" $program "* ]] || continue
    archive=${AGENT_HOME}/images/control-plane/$program.tar
    [[ -e $archive || -e ${AGENT_HOME}/store ]] || continue
    [[ $program != etcd ]] || name=$(cut -d: -f1 <<<"$name"):${ETCD_TAG}
    ({ [[ ! -e $archive ]] || load "$archive"; } && tag "${programImage('$program')}" "$name") >/dev/null &
    loads+=($!)
  done
  for each in "${'$'}{loads[@]}"; do wait "$each"; done
fi
for archive in "${'$'}{archives[@]}"; do load "$archive" >/dev/null; done
touch ${IMAGES_LOADED}
`;

// The kubelet numbers a container's logs by its restarts. Its journal costs more to read, so that is done every 10 s.
const writeBootStatus = `#!/bin/bash
status=${EXCHANGE}/${BOOT_STATUS}
while sleep 2; do
  ((++round % 5)) ||
    unmade=$(journalctl --no-pager -o cat -n 3000 _SYSTEMD_UNIT=kubelet.service | grep -E '${NOT_MADE.source}' | tail -n 20)
  text=$(systemctl show -p Id,NRestarts,ActiveState "$@"; echo; printf '%s\\n' /var/log/pods/kube-system_*/*/*.log "$unmade")
  dd of=$status conv=nocreat status=none <<<"$text" 2>/dev/null || exit 0
done
`;

// From 1.36 kubeadm gives etcd the flags of 3.6 whatever its tag says, and packages offer only 3.5.
const awaitImages = `#!/bin/sh
until [ -e ${IMAGES_LOADED} ]; do sleep 0.1; done
etcd=/etc/kubernetes/manifests/etcd.yaml
[ -e ${AGENT_HOME}/store ] && grep -qs -e --watch-progress-notify-interval $etcd || exit 0
sed -i -e 's/--feature-gates=InitialCorruptCheck=true$/--experimental-initial-corrupt-check=true/' \\
  -e 's/--watch-progress-notify-interval/--experimental-watch-progress-notify-interval/' $etcd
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
  'sbin/write-boot-status': writeBootStatus,
  'sbin/kubelet': kubelet,
  'sbin/logind': LOGIND_SCRIPT,
  'bin/node': node,
};
