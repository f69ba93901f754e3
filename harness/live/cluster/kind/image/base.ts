// The built node image holds an operating system and a runtime, and nothing of Kubernetes: a release's programs are
// mounted into it. So one image serves every release.
import { join } from 'node:path';
import { digestOf, withWorkFolder } from '../host/cache.ts';
import { command, LONG_TIMEOUT_MS } from '../host/command.ts';
import { type Engine, hasImage } from '../host/engine.ts';
import { writeTree } from '../host/files.ts';
import { cacheFolder } from '../host/folders.ts';
import { bootstrapDebian } from '../host/packages.ts';
import type { ProgressMonitor } from '../../types.ts';

const PACKAGES = `systemd systemd-sysv dbus containerd runc containernetworking-plugins iptables nftables iproute2
  conntrack ethtool kmod procps util-linux mount e2fsprogs`.split(/\s+/);

/** From a privileged container these would reach the host's kernel, consoles or disks. */
const MASKED_UNITS = `systemd-sysctl systemd-binfmt proc-sys-fs-binfmt_misc.automount getty.target getty@tty1
  console-getty systemd-modules-load systemd-logind systemd-random-seed systemd-pstore fstrim.timer e2scrub_all.timer
  e2scrub_reap apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer`.split(/\s+/);

const FILES = {
  'usr/local/bin/entrypoint': `#!/bin/bash
set -euo pipefail
mount -o remount,ro /sys
mount --make-rshared /
# Kept across reboots, because the journal is filed under it.
[[ -s /etc/machine-id ]] || tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
exec /sbin/init
`,
  'usr/local/bin/make-kubelet-cgroup': `#!/bin/bash
# kind sets cgroupRoot to /kubelet, which must exist in every controller before each start.
set -euo pipefail
cd /sys/fs/cgroup
for root in kubelet kubelet.slice; do
  if [[ -f cgroup.controllers ]]; then
    mkdir -p $root
    for group in . $root; do
      for controller in $(<$group/cgroup.controllers); do echo "+$controller" >$group/cgroup.subtree_control; done
    done
  else
    mkdir -p $(findmnt -nl -o target -t cgroup | sed "s#\\$#/$root#")
    for file in cpuset.cpus cpuset.mems; do echo "$(<cpuset/$file)" >cpuset/$root/$file; done
  fi
done
`,
  'etc/systemd/system/kubelet.slice': '[Slice]\nCPUAccounting=yes\nMemoryAccounting=yes\n',
  'etc/systemd/system/kubelet.service': `[Unit]
After=containerd.service
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0
[Service]
Slice=kubelet.slice
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStartPre=/usr/local/bin/make-kubelet-cgroup
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
`,
};

const CUSTOMISE = `set -e
systemctl -q enable kubelet containerd
systemctl -q mask ${MASKED_UNITS.join(' ')}
mkdir -p /kind/manifests /etc/kubernetes/manifests /opt/cni/bin
for plugin in ptp host-local loopback portmap; do mv /usr/lib/cni/$plugin /opt/cni/bin/; done
rm -rf /usr/lib/cni /var/lib/dbus/machine-id
: >/etc/machine-id`;

const IMAGE_SETTINGS = [
  'ENTRYPOINT ["/usr/local/bin/entrypoint"]',
  'STOPSIGNAL SIGRTMIN+3',
  'ENV container=docker',
  'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
];

export const BASE_IMAGE = `localhost/kube-teardown/node:${digestOf([PACKAGES, FILES, CUSTOMISE, IMAGE_SETTINGS])}`;

export async function ensureBaseImage(engine: Engine, monitor: ProgressMonitor): Promise<string> {
  if (await hasImage(engine, BASE_IMAGE)) return BASE_IMAGE;
  await withWorkFolder(join(cacheFolder(), 'node-image'), 'the node image', monitor, async (work) => {
    if (await hasImage(engine, BASE_IMAGE)) return;
    monitor.progress('Building the node image from Debian packages (once, about a minute)');
    await build(engine, work, monitor.signal);
  });
  return BASE_IMAGE;
}

async function build(engine: Engine, work: string, signal: AbortSignal) {
  const [files, archive] = [join(work, 'files'), join(work, 'root.tar')];
  await writeTree(files, FILES);
  const flags = [
    '--variant=minbase',
    `--include=${PACKAGES.join(',')}`,
    '--dpkgopt=force-unsafe-io',
    ...['doc', 'man', 'locale', 'info'].map((folder) => `--dpkgopt=path-exclude=/usr/share/${folder}/*/*`),
    '--customize-hook=cp -r "$FILES/." "$1" && chroot "$1" sh -c "$CUSTOMISE"',
  ];
  await bootstrapDebian(work, [...flags, 'bookworm', archive], { signal, env: { FILES: files, CUSTOMISE } });
  const changes = IMAGE_SETTINGS.flatMap((setting) => ['--change', setting]);
  const options = { signal, timeoutMs: LONG_TIMEOUT_MS, env: { TMPDIR: work } };
  await command(engine, ['import', ...changes, archive, BASE_IMAGE], options);
}
