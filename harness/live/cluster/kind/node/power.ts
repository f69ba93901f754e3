// A node is privileged, so these files keep its shutdown, and the logind that a graceful one needs, away from the host.
// Powering off is safe in itself: in a container systemd leaves swap and loop devices alone, and reboot(2) only ends the
// caller's PID namespace.
import { AGENT_HOME } from '../../../../agent/paths.ts';
import { LOGIND_UNIT } from '../../units.ts';

const KEYS = ['Power', 'Reboot', 'Suspend', 'Hibernate'].flatMap((key) => [`${key}Key`, `${key}KeyLongPress`]);
const SWITCHES = ['LidSwitch', 'LidSwitchExternalPower', 'LidSwitchDocked'];
/** CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH and CAP_FOWNER, which are for its own files. */
const FILE_CAPABILITIES = '000000000000000f';

/** By path in the node. */
export const POWER_FILES = {
  // Nothing starts it but a fault. The distribution's own unit allows consoles and input devices, and loads a module.
  [`/etc/systemd/system/${LOGIND_UNIT}`]: `[Unit]
ConditionVirtualization=container
Requires=dbus.socket
After=dbus.socket
[Service]
Type=notify
ExecStart=${AGENT_HOME}/sbin/logind
CapabilityBoundingSet=CAP_CHOWN CAP_DAC_OVERRIDE CAP_DAC_READ_SEARCH CAP_FOWNER
NoNewPrivileges=yes
PrivateDevices=yes
ProtectKernelTunables=yes
InaccessiblePaths=-/sys/power -/sys/firmware -/sys/class/tty -/sys/class/input
RestrictAddressFamilies=AF_UNIX AF_NETLINK
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
`,
  '/etc/systemd/system/systemd-logind.service.d/50-kube-teardown.conf': `[Unit]
ConditionVirtualization=!container
`,
  // The delay is only a ceiling. A kubelet that wanted more would signal the distribution's unit, and fail.
  '/etc/systemd/logind.conf.d/50-kube-teardown.conf': `[Login]
NAutoVTs=0
ReserveVT=0
IdleAction=ignore
${[...KEYS, ...SWITCHES].map((name) => `Handle${name}=ignore`).join('\n')}
InhibitDelayMaxSec=1d
`,
  '/etc/systemd/sleep.conf.d/50-kube-teardown.conf': `[Sleep]
AllowSuspend=no
AllowHibernation=no
AllowSuspendThenHibernate=no
AllowHybridSleep=no
`,
  // On its way down systemd would arm the host's hardware watchdog.
  '/etc/systemd/system.conf.d/50-kube-teardown.conf': `[Manager]
RuntimeWatchdogSec=0
RebootWatchdogSec=0
KExecWatchdogSec=0
`,
};

/** In a container, systemd starts a service without its sandbox if it may not make one. So this looks first. */
export const LOGIND_SCRIPT = `#!/bin/sh
refuse() { echo "logind is not started, as $1" >&2; exit 1; }
for path in /dev/console /dev/tty?* /dev/vcs* /dev/input /dev/dri /dev/watchdog* /sys/power/state /sys/class/tty/tty0; do
  [ ! -e "$path" ] || refuse "it would see $path"
done
grep -q '^CapBnd:.${FILE_CAPABILITIES}$' /proc/self/status || refuse 'it would have too many capabilities'
exec /lib/systemd/systemd-logind
`;
