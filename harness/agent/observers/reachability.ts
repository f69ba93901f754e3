import { connect, isIP, type Socket } from 'node:net';
import type { NodeReport } from '../../history/events.ts';
import { readText } from './files.ts';
import type { Report } from './inventory.ts';

/** Time is counted in the agent's ticks, so a stall of any length is one tick. The kernel sends SYN again after ten. */
const TICKS = { between: 8, patience: 20 };
/** Any other error, such as a lack of descriptors, says nothing of the way to the server. */
const UNREACHABLE = /^(ECONNREFUSED|ECONNRESET|EHOSTUNREACH|EHOSTDOWN|ENETUNREACH|ENETDOWN|EACCES|EPERM)$/;

/** Connects to the server that the kubelet's kubeconfig names, and sends nothing. Silent until the node has joined. */
export function observeReachability(report: Report, kubeconfig: string, open: typeof connect = connect) {
  let reachable: boolean | undefined;
  let attempt: Socket | undefined;
  let ticks = TICKS.between;
  /** A partition may take the name server too, and a look-up that is slow says nothing. */
  let resolved: { name: string; address: string } | undefined;
  let isResolving = false;
  let failures = 0;

  function conclude(outcome: boolean | undefined) {
    attempt?.destroy();
    attempt = undefined;
    ticks = 0;
    failures = outcome ? 0 : failures + 1;
    if (outcome === undefined || outcome === reachable) return;
    reachable = outcome;
    report({ kind: 'reachability', reachable });
  }

  function begin() {
    const server = serverIn(kubeconfig);
    ticks = 0;
    if (!server) return;
    // Every other attempt after a failure goes by name, as the server may have come back at another address.
    const host = resolved?.name === server.host && failures % 2 === 0 ? resolved.address : server.host;
    const socket = (attempt = open({ host, port: server.port, autoSelectFamily: false }));
    isResolving = !isIP(host);
    socket.on('lookup', (error, address) => {
      if (error || socket !== attempt) return;
      resolved = { name: host, address };
      isResolving = false;
      ticks = 0;
    });
    socket.on('connect', () => conclude(true));
    socket.on('error', ({ code = '' }: NodeJS.ErrnoException) => conclude(UNREACHABLE.test(code) ? false : undefined));
  }

  function tick() {
    ticks++;
    if (attempt && ticks >= TICKS.patience) conclude(isResolving ? undefined : false);
    else if (!attempt && ticks >= TICKS.between) begin();
  }

  const standing = (): NodeReport[] => (reachable === false ? [{ kind: 'reachability', reachable }] : []);
  return { tick, standing };
}

/** kubeadm writes it as YAML, with one cluster. */
function serverIn(kubeconfig: string): { host: string; port: number } | undefined {
  const server = /^\s*server:\s*["']?([^\s"']+)/m.exec(readText(kubeconfig) ?? '')?.[1];
  if (!server || !URL.canParse(server)) return undefined;
  const { hostname, port, protocol } = new URL(server);
  return { host: hostname.replaceAll(/[[\]]/g, ''), port: Number(port) || (protocol === 'http:' ? 80 : 443) };
}
