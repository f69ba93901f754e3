// kube-proxy, CoreDNS and the add-ons are services of a node's systemd, and not pods: so no drain, eviction or fault of
// a kubelet takes them away, and every pod in a history is the user's or the control plane's.
import { join } from 'node:path';
import { AGENT_HOME } from '../../../../agent/paths.ts';
import { linkInto, writeTree } from '../host/files.ts';
import { PREPARE_UNIT } from '../node/configuration.ts';
import type { Mount } from '../node/home.ts';
import type { ServicesPlan } from '../node/types.ts';
import { SERVICE_PROGRAMS } from './programs.ts';

export const POD_RANGE = '10.244.0.0/16';
export const SERVICES_HOME = `${AGENT_HOME}/services`;
const ROUTES_UNIT = 'kube-teardown-routes.service';
export const SERVICE_UNITS = [ROUTES_UNIT, 'kube-proxy.service', 'coredns.service', 'kube-teardown-add-ons.service'];
const UNITS = '/etc/systemd/system';

/** On the first boot a unit waits for the file that the harness writes for it. */
const daemon = (condition: string, start: string) => `[Unit]
Requires=${ROUTES_UNIT}
After=${ROUTES_UNIT}
${condition}
StartLimitIntervalSec=0
[Service]
Restart=always
RestartSec=1
${start}
`;

/** By path in the node. No unit has a mount namespace, which would hold on to the kubelet's mounts. */
const UNIT_FILES = {
  [`${UNITS}/multi-user.target.d/50-kube-teardown-services.conf`]: `[Unit]
Wants=${SERVICE_UNITS.join(' ')}
`,
  [`${UNITS}/${ROUTES_UNIT}`]: `[Unit]
Requires=${PREPARE_UNIT}
After=${PREPARE_UNIT}
Before=kubelet.service
ConditionPathExists=${SERVICES_HOME}/network
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=${SERVICES_HOME}/routes
`,
  // The zeros keep it from the settings of conntrack, two of which are the host's. An old one would also load modules.
  [`${UNITS}/kube-proxy.service`]: daemon(
    `ConditionPathExists=${SERVICES_HOME}/kube-proxy.conf`,
    `EnvironmentFile=${SERVICES_HOME}/network
CapabilityBoundingSet=~CAP_SYS_MODULE
ExecStart=${SERVICES_HOME}/run kube-proxy --kubeconfig=${SERVICES_HOME}/kube-proxy.conf --proxy-mode=\${proxy_mode} \\
  --cluster-cidr=${POD_RANGE} --oom-score-adj=0 \\
  --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0`,
  ),
  [`${UNITS}/coredns.service`]: daemon(
    `ConditionPathExists=${SERVICES_HOME}/Corefile\nConditionHost=*-control-plane`,
    `ExecStart=${SERVICES_HOME}/run coredns -conf ${SERVICES_HOME}/Corefile`,
  ),
  [`${UNITS}/kube-teardown-add-ons.service`]: daemon(
    `ConditionPathExists=${SERVICES_HOME}/add-ons.json`,
    `ExecStart=${AGENT_HOME}/bin/node --max-semi-space-size=1 ${AGENT_HOME}/agent.cjs add-ons`,
  ),
};

const routes = String.raw`#!/bin/bash
set -euo pipefail
source ${AGENT_HOME}/settings
source ${SERVICES_HOME}/network
own=$(ip -4 -o addr show eth0 | sed -E 's#.* inet ([0-9.]+)/.*#\1#')
gateway=$(ip -4 route show default | cut -d' ' -f3)
echo 1 >/proc/sys/net/ipv4/ip_forward

# What is for no node's pods must not take the default route.
ip route replace unreachable ${POD_RANGE}
for route in $routes; do
  IFS=@ read -r range address <<<"$route"
  [[ $address == "$own" ]] || ip route replace "$range" via "$address"
done

if ! $sealed; then
  # A packet that kube-proxy has not given an endpoint by now is for no Service.
  iptables --wait -t mangle -A POSTROUTING -o eth0 -d "$service_range" -j DROP
  subnet=$(ip -4 route show dev eth0 scope link | head -n1 | cut -d' ' -f1)
  iptables --wait -t nat -A POSTROUTING -s ${POD_RANGE} -d "${POD_RANGE}" -j RETURN
  iptables --wait -t nat -A POSTROUTING -s ${POD_RANGE} ! -d "$subnet" -o eth0 -j MASQUERADE
elif command -v nft >/dev/null; then
  nft insert rule inet seal out ip daddr ${POD_RANGE} rt ip nexthop != "$gateway" accept
else
  iptables --wait -t mangle -I POSTROUTING -d ${POD_RANGE} -j ACCEPT
fi
`;

// An official node image has each program in a preloaded image. CRI-O keeps an image's layers unpacked.
const run = String.raw`#!/bin/bash
set -euo pipefail
name=$1
shift
[[ ! -e ${SERVICES_HOME}/bin/$name ]] || exec "${SERVICES_HOME}/bin/$name" "$@"
for path in /var/lib/containers/storage/overlay/*/diff{/usr/local/bin,}/"$name"; do
  [[ ! -f $path ]] || exec "$path" "$@"
done
copy=/var/lib/kube-teardown-programs/$name
if [[ ! -e $copy ]]; then
  images() { ctr --namespace k8s.io images "$@"; }
  image=$(images list --quiet | grep -E "/$name(-[a-z0-9]+)?:" | sed -n 1p) ||
    { echo "Error: the node image has no image of $name" >&2; exit 1; }
  mkdir -p "$copy.root"
  for snapshotter in overlayfs native; do
    images mount --snapshotter $snapshotter "$image" "$copy.root" >/dev/null && break
  done
  for path in "$copy.root"{/usr/local/bin,}/"$name"; do [[ ! -f $path ]] || cp "$path" "$copy.new"; done
  images unmount --snapshotter $snapshotter --rm "$copy.root" >/dev/null || true
  mv "$copy.new" "$copy"
fi
exec "$copy" "$@"
`;

/** All that decides what the nodes are given. */
export const SERVICE_FILES = { units: UNIT_FILES, scripts: { routes, run } };

/** Where on the host the nodes' `SERVICES_HOME` is. */
export const servicesFolderIn = (folder: string): string => join(folder, 'home', 'services');

/** Adds to what `writeNodeHome` has put in `folder`. */
export async function writeServiceFiles(folder: string, { programs }: ServicesPlan): Promise<Mount[]> {
  const [home, root] = [servicesFolderIn(folder), join(folder, 'root')];
  await writeTree(root, SERVICE_FILES.units);
  await writeTree(home, SERVICE_FILES.scripts);
  if (programs) for (const name of SERVICE_PROGRAMS) await linkInto(join(programs, name), join(home, 'bin', name));
  return Object.keys(UNIT_FILES).map((path) => ({ hostPath: join(root, path), containerPath: path, readOnly: true }));
}
