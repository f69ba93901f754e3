// Which events open and close which bars of a timeline.
import type { Event, EventOf } from '../../../history/events.ts';
import type { PodRecord } from '../../../history/records.ts';
import type { Directory } from './about.ts';
import type { OpenSpans, State } from './open-spans.ts';
import type { About, Lane, Tone } from './types.ts';

const DIES_WITH_NODE = ['mount', 'container', 'call', 'ledger'];

export function track(event: Event, about: About, spans: OpenSpans, directory: Directory): void {
  const { t } = event;
  const state = (lane: Lane, label: string, text: string, tone: Tone, minor = false): State => {
    return { about, lane, label, text, tone, minor };
  };
  switch (event.kind) {
    case 'cluster':
      return spans.sweep('', t);
    case 'witness':
      return spans.finish('', t, state('witness', '', event.what, event.seen ? 'running' : 'error'));
    case 'fault': {
      const fault = state('fault', event.name, event.detail, 'fault');
      const key = `fault/${event.run}/${event.id}`;
      if (event.stage === 'healed') return spans.set(key, t, undefined);
      return spans.set(key, t, event.stage === 'landed' ? fault : { ...fault, text: 'injecting', tone: 'waiting' });
    }
    case 'end':
      return spans.sweep(`fault/${event.run}/`, t);
    case 'gap': {
      const blind = state('node', 'observer', `blind: ${event.reason}`, 'waiting');
      return spans.set(`gap/${event.source}`, event.open ? event.since : t, event.open && blind);
    }
    case 'power':
      if (!event.on) for (const kind of DIES_WITH_NODE) spans.sweep(`${kind}/${event.node}/`, t);
      return spans.set(`power/${event.node}`, t, !event.on && state('node', 'power', 'off', 'error'));
    case 'daemon': {
      const text = event.pid === undefined ? event.state : `${event.state}, pid ${event.pid}`;
      const tone = event.state === 'running' ? 'done' : 'error';
      return spans.set(`daemon/${event.node}/${event.daemon}`, t, state('node', event.daemon, text, tone));
    }
    case 'listed':
      return spans.sweep(`${event.of}/`, t, event.uids);
    case 'pod':
      return spans.set(`pod/${event.pod.uid}`, t, !event.gone && state('api', '', ...podState(event.pod)));
    case 'namespace': {
      const { uid, name, terminating } = event.namespace;
      return spans.set(
        `namespace/${uid}`,
        t,
        !event.gone && terminating && state('namespace', name, 'Terminating', 'ending'),
      );
    }
    case 'node':
      return trackNode(event, spans, directory);
    case 'attachment': {
      const { uid, volume, attached, terminating } = event.attachment;
      const text = terminating ? 'detaching' : attached ? 'attached' : 'attaching';
      const tone = terminating ? 'ending' : attached ? 'attached' : 'waiting';
      return spans.set(`attachment/${uid}`, t, !event.gone && state('attachment', `${volume} attachment`, text, tone));
    }
    case 'mount': {
      const mount = state(
        'mount',
        mountLabel(about, event.path),
        `mounted at ${event.path}`,
        'mount',
        about.volume === undefined,
      );
      return spans.set(`mount/${event.node}/${event.id}`, t, !event.gone && mount);
    }
    case 'busy':
      return spans.finish('', t, state('mount', mountLabel(about, event.path), 'unmount refused: busy', 'error'));
    case 'ledger': {
      const writers = state(
        'mount',
        `${about.volume ?? event.device} ledger`,
        `${event.writers.length} live writers`,
        'error',
      );
      return spans.set(`ledger/${event.node}/${event.device}`, t, event.writers.length > 1 && writers);
    }
    case 'container': {
      const alive = state('kernel', event.name ?? 'sandbox', `alive, pid ${event.pid}`, 'process', !event.name);
      return spans.set(`container/${event.node}/${event.id}`, t, !event.gone && alive);
    }
    case 'holding': {
      const held = state('kernel', `(${event.what})`, `${event.what} ${event.id}`, 'done', true);
      return spans.set(`holding/${event.node}/${event.what}/${event.id}`, t, !event.gone && held);
    }
    case 'census':
      spans.sweep(`mount/${event.node}/`, t, event.mounts);
      spans.sweep(`container/${event.node}/`, t, event.containers);
      return spans.sweep(`holding/${event.node}/`, t, event.holdings);
    case 'call': {
      const key = `call/${event.node}/${event.id}`;
      const label = `${event.volume ?? ''} ${event.api.toUpperCase()}`.trim();
      if (event.stage === 'begin') return spans.set(key, t, state('call', label, event.method, 'call'));
      if (event.stage === 'caught') return spans.set(key, t, state('call', label, `${event.method}, caught`, 'fault'));
      const tone = event.code !== 'OK' ? 'error' : event.rule ? 'fault' : 'call';
      return spans.finish(key, t, state('call', label, `${event.method}: ${event.code}`, tone));
    }
  }
}

function podState({ phase, deletionGrace }: PodRecord): [string, Tone] {
  if (deletionGrace !== undefined) return [`Terminating (${phase})`, 'ending'];
  return [phase, phase === 'Running' ? 'running' : phase === 'Pending' ? 'waiting' : 'done'];
}

function mountLabel({ volume, pod }: About, path: string) {
  if (volume === undefined) return path.slice(path.lastIndexOf('/') + 1);
  return pod ? volume : `${volume} on the node`;
}

function trackNode({ t, record, gone }: EventOf<'node'>, spans: OpenSpans, directory: Directory) {
  const node = record.name;
  const conditions = [...(record.ready ? [] : ['NotReady']), ...(record.unschedulable ? ['cordoned'] : [])].join(', ');
  const status: State = { about: { node }, lane: 'node', label: 'status', text: conditions, tone: 'ending' };
  spans.set(`node/${record.uid}`, t, !gone && conditions !== '' && status);
  const lists = { volumesAttached: record.attached, volumesInUse: record.inUse };
  for (const [field, names] of Object.entries(lists)) {
    spans.sweep(`${field}/${node}/`, t, gone ? [] : names);
    for (const name of gone ? [] : names) {
      const key = `${field}/${node}/${name}`;
      if (spans.has(key)) continue;
      const volume = directory.volume(name);
      const label = `${volume ?? name} ${field === 'volumesInUse' ? 'in use' : 'attached'}`;
      spans.set(key, t, { about: { node, volume }, lane: 'attachment', label, text: `in ${field}`, tone: 'attached' });
    }
  }
}
