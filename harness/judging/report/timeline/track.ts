// Which events open and close which bars of a timeline.
import { basename } from 'node:path';
import type { Event, EventOf } from '../../../history/events.ts';
import type { PodRecord } from '../../../history/records.ts';
import type { World } from '../../world/world.ts';
import { backingOf, holderOf, holdingOf } from './describe.ts';
import type { OpenSpans, State } from './open-spans.ts';
import type { About, Lane, Tone } from './types.ts';

/** The world says what else a power cut ends. */
const DIES_WITH_NODE = ['call', 'ledger', 'reachability', 'observer'];

export function track(event: Event, about: About, spans: OpenSpans, world: World): void {
  const { t } = event;
  const state = (lane: Lane, label: string, text: string, tone: Tone, minor = false): State => {
    return { about, lane, label, text, tone, minor };
  };
  switch (event.kind) {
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
    case 'reachability': {
      const cutOff = state('node', 'API server', 'cannot connect', 'error');
      return spans.set(`reachability/${event.node}/`, t, !event.reachable && cutOff);
    }
    case 'observer': {
      const blind = state('node', `${event.source} observer`, `blind: ${event.reason ?? 'no source'}`, 'waiting');
      return spans.set(`observer/${event.node}/${event.source}`, t, !event.sees && blind);
    }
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
      return trackNode(event, spans, world);
    case 'attachment': {
      const { uid, volume, attached, terminating } = event.attachment;
      const text = terminating ? 'detaching' : attached ? 'attached' : 'attaching';
      const tone = terminating ? 'ending' : attached ? 'attached' : 'waiting';
      return spans.set(`attachment/${uid}`, t, !event.gone && state('attachment', `${volume} attachment`, text, tone));
    }
    case 'mount': {
      const mount = heldState(about, basename(event.path), `mounted at ${event.path}`);
      return spans.set(`mount/${event.node}/${event.id}`, t, !event.gone && mount);
    }
    case 'use': {
      const use = heldState(about, backingOf(event), holderOf(event), ' used');
      return spans.set(`use/${event.node}/${event.id}`, t, !event.gone && use);
    }
    case 'busy': {
      const mount = heldState(about, basename(event.path), 'unmount refused: busy');
      return spans.finish('', t, { ...mount, tone: 'error', minor: false });
    }
    case 'ledger': {
      const { length } = event.writers;
      const writers = state('mount', `${about.volume ?? backingOf(event)} ledger`, `${length} live writers`, 'error');
      return spans.set(`ledger/${event.node}/${backingOf(event)}`, t, length > 1 && writers);
    }
    case 'container': {
      const alive = state('kernel', event.name ?? 'sandbox', `alive, pid ${event.pid}`, 'process', !event.name);
      return spans.set(`container/${event.node}/${event.id}`, t, !event.gone && alive);
    }
    case 'holding': {
      const held = state('kernel', `(${event.what})`, holdingOf(event), 'done', true);
      return spans.set(`holding/${event.node}/${event.what}/${event.id}`, t, !event.gone && held);
    }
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

/** Of a mount or a use, whose volume may be known only by the time that it ends. */
const heldState = (about: About, otherwise: string, text: string, suffix = ''): State => ({
  about,
  lane: 'mount',
  text,
  tone: 'mount',
  get label() {
    return about.volume === undefined
      ? otherwise + suffix
      : `${about.volume}${suffix}${about.pod ? '' : ' on the node'}`;
  },
  get minor() {
    return about.volume === undefined;
  },
});

function trackNode({ t, record, gone }: EventOf<'node'>, spans: OpenSpans, world: World) {
  const node = record.name;
  const conditions = [...(record.ready ? [] : ['NotReady']), ...(record.unschedulable ? ['cordoned'] : [])].join(', ');
  const status: State = { about: { node }, lane: 'node', label: 'status', text: conditions, tone: 'ending' };
  spans.set(`node/${record.uid}`, t, !gone && conditions !== '' && status);
  const volumes = new Map([...world.volumes.values()].map(({ name, record }) => [record?.uniqueName, name]));
  const lists = { volumesAttached: record.attached, volumesInUse: record.inUse };
  for (const [field, names] of Object.entries(lists)) {
    spans.sweep(`${field}/${node}/`, t, gone ? [] : names);
    for (const name of gone ? [] : names) {
      const volume = volumes.get(name);
      const label = `${volume ?? name} ${field === 'volumesInUse' ? 'in use' : 'attached'}`;
      const listed: State = {
        about: { node, volume },
        lane: 'attachment',
        label,
        text: `in ${field}`,
        tone: 'attached',
      };
      spans.set(`${field}/${node}/${name}`, t, listed);
    }
  }
}
