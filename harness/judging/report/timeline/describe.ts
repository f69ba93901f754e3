import type { Event, EventOf } from '../../../history/events.ts';
import { describeBusy } from '../../world/apply-mounts.ts';
import { describeObject } from '../../world/apply-stored.ts';
import { podName } from '../../world/queries.ts';
import type { Backing } from '../../world/state.ts';
import type { About } from './types.ts';

const HOLDING_NAMES: Record<string, string> = {
  rootfs: 'root file system',
  netns: 'network namespace',
  cpus: 'exclusive CPUs',
  'rotated-logs': 'rotated logs',
  'container-cgroup': "removed container's cgroup",
  'firewall-rule': 'firewall rule',
  descriptor: 'open file',
  terminal: "ended container's terminal",
  'plugin-folder': 'plugin folder',
};

/** An event in words, or nothing for one that is only bookkeeping. */
export function describe(event: Event, about: About): string | undefined {
  const pod = about.pod && podName(about.pod);
  const volumeOr = (backing: Backing) => about.volume ?? backingOf(backing);
  switch (event.kind) {
    case 'log':
      return `${event.unit}: ${event.line}`;
    case 'fault':
      return `${event.name} ${event.stage}: ${event.detail}`;
    case 'witness':
      return `${event.seen ? 'seen' : 'never seen'}: ${event.what}`;
    case 'end':
      return list(event.outcome, event.reason);
    case 'gap':
      return `${event.source} ${event.open ? 'is not being observed' : 'is observed again'}: ${event.reason}`;
    case 'power':
      return event.on ? 'the node is running' : 'the node is stopped';
    case 'coverage':
      return event.observed ? 'its agent reports from here on' : list('it is no longer observed', event.reason);
    case 'clock':
      return `its times are corrected by ${event.offsetMs} ms, to within ${event.uncertaintyMs} ms`;
    case 'disk':
      return `${event.volume} is device ${event.device}`;
    case 'pod':
      return describePod(event);
    case 'namespace': {
      const { name, terminating, conditions = [] } = event.namespace;
      if (event.gone) return `${name} is gone`;
      return list(`${name} is ${terminating ? 'Terminating' : 'Active'}`, ...conditions.map(({ message }) => message));
    }
    case 'node': {
      const { ready, taints, inUse, attached } = event.record;
      if (event.gone) return 'the Node is gone';
      return list(
        ready ? 'Ready' : 'NotReady',
        named('taints', taints),
        `in use [${inUse.join(' ')}]`,
        `attached [${attached.join(' ')}]`,
      );
    }
    case 'volume': {
      const { name, plugin, accessModes, claim } = event.volume;
      return event.gone ? `${name} is gone` : list(name, plugin, ...accessModes, claim && `claim ${claim}`);
    }
    case 'attachment': {
      const { volume, attached, terminating } = event.attachment;
      return list(volume, event.gone ? 'gone' : attached ? 'attached' : 'not attached', terminating && 'being deleted');
    }
    case 'object':
      return describeObject(event);
    case 'write':
      return `${event.verb} ${[event.resource, event.namespace, event.name].filter(Boolean).join('/')} by ${event.controller}`;
    case 'warning':
      return `${event.object} ${event.reason}: ${event.message}`;
    case 'audit': {
      const target = [event.resource, event.namespace, event.name].filter(Boolean).join('/');
      const grace = event.grace !== undefined && `grace ${event.grace} s`;
      return list(`${event.verb} ${target} by ${event.user}`, grace, `answered ${event.code}`);
    }
    case 'mount':
      return `${event.gone ? 'unmounted' : 'mounted'} ${about.volume ?? event.fs} (${backingOf(event)}) at ${event.path}`;
    case 'use':
      return list(`${volumeOr(event)} is ${event.gone ? 'no longer ' : ''}${holderOf(event)}`, pod && `in ${pod}`);
    case 'reachability':
      return `the node ${event.reachable ? 'can' : 'cannot'} connect to the API server`;
    case 'observer':
      return list(`the ${event.source} observer ${event.sees ? 'sees' : 'is blind'}`, event.reason);
    case 'container':
      if (event.removedVolume && !event.gone)
        return `${pod}/${event.name} (${event.id}) has a removed folder as volume ${event.removedVolume}`;
      return `${pod}/${event.name ?? 'sandbox'} (${event.id}) ${event.gone ? 'has no processes left' : `runs as pid ${event.pid}`}`;
    case 'holding':
      return `${holdingOf(event)}${pod ? ` of ${pod}` : ''} ${event.gone ? 'is gone' : 'exists'}`;
    case 'over-limit':
      return `${event.container ?? event.volume ?? 'all'} of ${pod} uses ${event.usedBytes} of ${event.limitBytes} bytes`;
    case 'pressure':
      return `${event.signal} is ${event.available}, ${event.available < event.goal ? '' : 'no longer '}short of ${event.goal}`;
    case 'manifest':
      return `static pod manifest ${event.file} ${event.gone ? 'is gone' : `has digest ${event.digest}`}`;
    case 'daemon':
      return list(`${event.daemon} is ${event.state}`, event.pid !== undefined && `pid ${event.pid}`);
    case 'plugin':
      return `the ${event.role} socket of ${event.driver} is ${event.serving ? 'served' : 'not served'}${event.recorded ? ', and its calls are recorded' : ''}`;
    case 'busy':
      return `unmount of ${event.path} refused: ${describeBusy(event)}`;
    case 'ledger':
      return `${volumeOr(event)} is written by [${event.writers.join(' ')}]`;
    case 'exit':
      return list(
        `the runtime says that ${pod}/${event.container} exited with ${event.exitCode}`,
        event.reason,
        event.wroteMessage && 'with a termination message',
      );
    case 'reaped':
      return `the process of ${pod}/${event.container} exited with ${event.exitCode}`;
    case 'oom':
      return `the OOM killer killed a process of ${pod}/${event.container}`;
    case 'probe':
      return event.passed ? undefined : `a probe of ${pod}/${event.container} failed`;
    case 'call':
      return list(`${event.method} ${event.stage}`, pod, event.container, event.volume, event.code, event.message);
    default:
      return undefined;
  }
}

/** Such as `7:0`, or `8:1/volumes/a` for a folder. */
export const backingOf = ({ device, root = '/' }: Backing): string => (root === '/' ? device : device + root);

export const holderOf = ({ how, pid, command }: EventOf<'use'>): string =>
  `${how === 'open' ? 'held open' : 'mounted'} by pid ${pid} (${command})`;

export const holdingOf = ({ what, id }: EventOf<'holding'>): string => `${HOLDING_NAMES[what] ?? what} ${id}`;

function describePod({ pod, gone, unseen }: EventOf<'pod'>) {
  const name = `${pod.namespace}/${pod.name}`;
  if (gone) return `${name} ${unseen ? 'was found missing' : 'is gone'}`;
  const containers = pod.containers.map(({ name, state, exitCode }) => {
    return state && `${name} ${state}${exitCode === undefined ? '' : ` (exit ${exitCode})`}`;
  });
  const deleting = pod.deletionGrace !== undefined && `deleting with grace ${pod.deletionGrace} s`;
  return list(`${name} is ${pod.phase}`, pod.reason, deleting, named('finalizers', pod.finalizers), ...containers);
}

export const list = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(', ');
const named = (name: string, items: string[] = []) => items.length > 0 && `${name} [${items.join(' ')}]`;
