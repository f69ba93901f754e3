// kind cannot give a node a fixed address or do without the engine's resolver, and a node needs both: Podman gives a
// restarted container a new address, and either engine's resolver forwards outside names past the seal. So kind finds,
// first on its PATH, a script that adds the flags and then runs the engine.
import { isIPv4 } from 'node:net';
import pRetry from 'p-retry';
import { join, quote } from 'shlex';
import { EnvironmentError } from '../../../errors.ts';
import { command } from './host/command.ts';
import { runArguments } from './host/engine.ts';
import { type ClusterRecord, ID_LABEL, nodeNames } from './host/record.ts';

const FIRST_NODE_OFFSET = 2;
/** Four times a worker's. It matters only when processors are short, and then every node waits for this one. */
const CONTROL_PLANE_SHARES = 4096;
const BOOT_TIMEOUT_S = 180;
const BOOTED = 'Reached target .*Multi-User System';
/** Beside that script, and read by it if it is there. */
export const KNOWN_ANSWERS = 'known-answers';

/** Makes the cluster's own network, and gives its subnet. */
export function createNetwork(record: ClusterRecord, sealed: boolean): Promise<string> {
  // Another run can take the subnet while Docker is being asked for it.
  const shouldRetry = ({ error }: { error: Error }) => /overlaps/i.test(error.message);
  return pRetry(() => createOnce(record, sealed), { retries: 5, minTimeout: 100, randomize: true, shouldRetry });
}

async function createOnce({ engine, name, id }: ClusterRecord, sealed: boolean) {
  const create = (...flags: string[]) =>
    command(engine, ['network', 'create', '--driver=bridge', `--label=${ID_LABEL}=${id}`, ...flags, name]);
  await create(...(engine === 'podman' && sealed ? ['--disable-dns'] : []));
  const subnet = ipv4SubnetIn(await command(engine, ['network', 'inspect', name]));
  if (!subnet) throw new EnvironmentError(`${engine} gave the network ${name} no IPv4 subnet`);
  if (engine === 'docker') {
    // Docker finds a free subnet, but allows fixed addresses only in one that was asked for.
    await command(engine, ['network', 'rm', name]);
    await create(`--subnet=${subnet}`);
  }
  return subnet;
}

/** Docker, Podman with CNI and Podman with netavark each keep the field in another place. */
function ipv4SubnetIn(description: string) {
  const subnets: string[] = [];
  JSON.parse(description, (key, value: unknown) => {
    if (key.toLowerCase() === 'subnet' && typeof value === 'string') subnets.push(value);
  });
  return subnets.find((subnet) => isIPv4(subnet.split('/')[0]!));
}

export function engineShim(record: ClusterRecord, program: string, subnet: string, sealed: boolean): string {
  const nodes = nodeNames(record).map((name, index) => ({ name, address: addressIn(subnet, index) }));
  const flags = [
    ...runArguments(record.engine),
    `--label=${ID_LABEL}=${record.id}`,
    ...nodes.map(({ name, address }) => `--add-host=${name}:${address}`),
    // Nothing listens there, so a look-up fails at once.
    ...(sealed ? ['--dns=127.0.0.1'] : []),
  ];
  return `#!/bin/bash
here=\${0%/*} shares=
[[ ! -e $here/${KNOWN_ANSWERS} ]] || source "$here/${KNOWN_ANSWERS}"
# An engine that is stopped while it makes something leaves parts that it cannot list. So SIGTERM waits for it.
uninterrupted() {
  trap 'exit 143' TERM
  output=$(setsid --wait ${quote(program)} "$@" 2>&1)
  status=$?
  echo "$output"
  return $status
}
if [[ $1 == volume && $2 == create ]]; then
  uninterrupted "$@"
  exit
fi
if [[ $1 == run && $2 == --name ]]; then
  case $3 in
${nodes.map(({ name, address }) => `    ${name}) address=${address} ;;`).join('\n')}
  esac
  [[ $3 != *-control-plane ]] || shares=--cpu-shares=${CONTROL_PLANE_SHARES}
  uninterrupted ${join(flags)} $shares "--ip=$address" "\${@:2}" || exit
  # kind allows a node 30 s from here to boot, which is too little for many nodes on a loaded host.
  # Its log is read, as on cgroup v2 a command run in the node this early would keep systemd from using controllers.
  exec 3< <(exec timeout --foreground ${BOOT_TIMEOUT_S} ${quote(program)} logs --follow "$3" 2>&1)
  grep -am1 ${quote(BOOTED)} <&3 >"$here/$3.booted"
  kill $! 2>/dev/null
  exit 0
fi
# kind now looks for the same line.
[[ "$1 $2" != 'logs -f' || ! -s $here/$3.booted ]] || exec cat "$here/$3.booted"
# Before 1.23, only this flag can leave CoreDNS out.
exec ${quote(program)} "\${@/#--skip-phases=preflight,addon/--skip-phases=preflight,addon/coredns,addon}"
`;
}

export function addressIn(subnet: string, index: number): string {
  const [a, b, c, d = 0] = subnet.split(/[./]/).map(Number);
  return [a, b, c, d + FIRST_NODE_OFFSET + index].join('.');
}
