// kind cannot give a node a fixed address or do without the engine's resolver, and a node needs both: Podman gives a
// restarted container a new address, and either engine's resolver forwards outside names past the seal. So kind finds,
// first on its PATH, a script that adds the flags and then runs the engine.
import { EnvironmentError } from '../errors.ts';
import { command, shellQuote } from './host/command.ts';
import { runArguments } from './host/engine.ts';
import { type ClusterRecord, ID_LABEL, nodeNames } from './record.ts';

const FIRST_NODE_OFFSET = 2;
const BOOT_TIMEOUT_S = 180;
const UNTIL_BOOTED = 'until systemctl is-active multi-user.target; do sleep 0.3; done';

/** Makes the cluster's own network, and gives its subnet. */
export async function createNetwork({ engine, name, id }: ClusterRecord, sealed: boolean): Promise<string> {
  const create = (...flags: string[]) =>
    command(engine, ['network', 'create', '--driver=bridge', `--label=${ID_LABEL}=${id}`, ...flags, name]);
  await create(...(engine === 'podman' && sealed ? ['--disable-dns'] : []));
  const description = await command(engine, ['network', 'inspect', name]);
  const subnet = /"subnet":\s*"([\d.]+\/\d+)"/i.exec(description)?.[1];
  if (!subnet) throw new EnvironmentError(`${engine} gave the network ${name} no IPv4 subnet`);
  if (engine === 'docker') {
    // Docker finds a free subnet, but allows fixed addresses only in one that was asked for.
    await command(engine, ['network', 'rm', name]);
    await create(`--subnet=${subnet}`);
  }
  return subnet;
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
if [[ $1 == run && $2 == --name ]]; then
  case $3 in
${nodes.map(({ name, address }) => `    ${name}) address=${address} ;;`).join('\n')}
  esac
  ${[program, ...flags].map(shellQuote).join(' ')} "--ip=$address" "\${@:2}" || exit
  # kind allows a node 30 s from here to boot, which is too little for many nodes on a loaded host.
  timeout ${BOOT_TIMEOUT_S} ${shellQuote(program)} exec "$3" sh -c ${shellQuote(UNTIL_BOOTED)} &>/dev/null
  exit 0
fi
# Before 1.23, only this flag can leave CoreDNS out.
exec ${shellQuote(program)} "\${@/#--skip-phases=preflight,addon/--skip-phases=preflight,addon/coredns,addon}"
`;
}

function addressIn(subnet: string, index: number) {
  const [a, b, c, d = 0] = subnet.split(/[./]/).map(Number);
  return [a, b, c, d + FIRST_NODE_OFFSET + index].join('.');
}
