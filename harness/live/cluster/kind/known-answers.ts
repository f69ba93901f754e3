// For nine nodes kind starts the engine's client about two hundred times, mostly in turn, to ask what we have just told
// it. The script that stands before the engine answers those itself. Any other question, in any other words, is passed on.
import { quote } from 'shlex';
import { type ClusterRecord, exchangeOf, nodeNames } from './host/record.ts';
import { addressIn } from './network.ts';
import { KUBEADM_CONFIG } from './node/scripts.ts';

const ROLE = '{{ index .Config.Labels "io.x-k8s.kind.role"}}';
const ADDRESSES = '{{range .NetworkSettings.Networks}}{{.IPAddress}},{{.GlobalIPv6Address}}{{end}}';

/** Shell that exits if it has the answer to its arguments. */
export function knownAnswers(record: ClusterRecord, subnet: string, version: string): string {
  const answers = nodeNames(record).flatMap((name, index): [string, string][] => [
    [`inspect --format ${ROLE} ${name}`, `echo ${index === 0 ? 'control-plane' : 'worker'}`],
    [`inspect -f ${ADDRESSES} ${name}`, `echo ${addressIn(subnet, index)},`],
    [`exec --privileged ${name} cat /kind/version`, `echo ${quote(version)}`],
    [`exec --privileged ${name} mkdir -p /kind`, ':'],
    // In the node that path is a link to this file.
    [
      `exec --privileged -i ${name} cp /dev/stdin /kind/kubeadm.conf`,
      `cat >${quote(`${exchangeOf(record, name)}/${KUBEADM_CONFIG}`)}`,
    ],
  ]);
  return `case "$*" in\n${answers.map(([question, answer]) => `  ${quote(question)}) ${answer}; exit ;;\n`).join('')}esac\n`;
}
