// Which events open and close which bars of a timeline.
import { basename } from 'node:path';
import type { Event, EventOf } from '../../../history/events.ts';
import type { PodRecord } from '../../../history/records.ts';
import type { World } from '../../world/world.ts';
import { backingOf, holderOf, holdingOf, list } from './describe.ts';
import type { OpenSpans, State } from './open-spans.ts';
import type { About, Lane, Tone } from './types.ts';

/** The world says what else a power cut ends. */
const DIES_WITH_NODE = ['call', 'ledger', 'reachability', 'observer'];

export function track(event: Event, about: About, spans: OpenSpans, world: World): void {
  const { t } = event;
  const state = (lane: Lane, label: string, text: string, tone: Tone, minor = false): State => {
    return { about, lane, label, text, tone, minor };
  };
  const keyOf = (id: string) => `${event.kind}/${'node' in event ? event.node : ''}/${id}`;
  const set = (id: string, next: State | false) => spans.set(keyOf(id), t, !('gone' in event && event.gone) && next);
  const blind = (label: string, reason = 'no source') => state('node', label, `blind: ${reason}`, 'waiting');
  switch (event.kind) {
    case 'witness':
      return spans.finish('', t, state('witness', '', event.what, event.seen ? 'running' : 'error'));
    case 'fault': {
      const { run, id, name, stage, detail } = event;
      const fault =
        stage === 'begun' ? state('fault', name, 'injecting', 'waiting') : state('fault', name, detail, 'fault');
      return spans.set(`fault/${run}/${id}`, t, stage !== 'healed' && fault);
    }
    case 'end':
      return spans.sweep(`fault/${event.run}/`, t);
    case 'gap':
      return spans.set(
        keyOf(event.source),
        event.open ? event.since : t,
        event.open && blind('observer', event.reason),
      );
    case 'observer':
      return set(event.source, !event.sees && blind(`${event.source} observer`, event.reason));
    case 'reachability':
      return set('', !event.reachable && state('node', 'API server', 'cannot connect', 'error'));
    case 'power':
      if (!event.on) for (const kind of DIES_WITH_NODE) spans.sweep(`${kind}/${event.node}/`, t);
      return set('', !event.on && state('node', 'power', 'off', 'error'));
    case 'daemon': {
      const text = event.pid === undefined ? event.state : `${event.state}, pid ${event.pid}`;
      return set(event.daemon, state('node', event.daemon, text, event.state === 'running' ? 'done' : 'error'));
    }
    case 'plugin':
      return set(
        `${event.role}/${event.socket}`,
        !event.serving && state('node', `${event.driver} ${event.role} plugin`, 'away', 'error'),
      );
    case 'pod':
      return set(event.pod.uid, state('api', '', ...podState(event.pod)));
    case 'namespace': {
      const { uid, name, terminating } = event.namespace;
      return set(uid, terminating && state('namespace', name, 'Terminating', 'ending'));
    }
    case 'node': {
      const { uid, ready, unschedulable } = event.record;
      const conditions = list(!ready && 'NotReady', unschedulable && 'cordoned');
      set(uid, conditions !== '' && state('node', 'status', conditions, 'ending'));
      return trackVolumeLists(event, spans, world);
    }
    case 'attachment': {
      const { uid, volume, attached, terminating } = event.attachment;
      const text = terminating ? 'detaching' : attached ? 'attached' : 'attaching';
      const tone = terminating ? 'ending' : attached ? 'attached' : 'waiting';
      return set(uid, state('attachment', `${volume} attachment`, text, tone));
    }
    case 'mount':
      return set(event.id, heldState(about, basename(event.path), `mounted at ${event.path}`));
    case 'use':
      return set(event.id, heldState(about, backingOf(event), holderOf(event), ' used'));
    case 'busy': {
      const mount = heldState(about, basename(event.path), 'unmount refused: busy');
      return spans.finish('', t, { ...mount, tone: 'error', minor: false });
    }
    case 'ledger': {
      const [label, { length }] = [`${about.volume ?? backingOf(event)} ledger`, event.writers];
      return set(backingOf(event), length > 1 && state('mount', label, `${length} live writers`, 'error'));
    }
    case 'container':
      return set(event.id, state('kernel', event.name ?? 'sandbox', `alive, pid ${event.pid}`, 'process', !event.name));
    case 'holding':
      return set(`${event.what}/${event.id}`, state('kernel', `(${event.what})`, holdingOf(event), 'done', true));
    case 'call': {
      const label = `${event.volume ?? ''} ${event.api.toUpperCase()}`.trim();
      if (event.stage === 'begin') return set(event.id, state('call', label, event.method, 'call'));
      if (event.stage === 'caught') return set(event.id, state('call', label, `${event.method}, caught`, 'fault'));
      const tone = event.code !== 'OK' ? 'error' : event.rule ? 'fault' : 'call';
      return spans.finish(keyOf(event.id), t, state('call', label, `${event.method}: ${event.code}`, tone));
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
    return `${about.volume ?? otherwise}${suffix}${about.volume && !about.pod ? ' on the node' : ''}`;
  },
  get minor() {
    return about.volume === undefined;
  },
});

function trackVolumeLists({ t, record: { name: node } }: EventOf<'node'>, spans: OpenSpans, world: World) {
  const volumes = new Map([...world.volumes.values()].map(({ name, record }) => [record?.uniqueName, name]));
  const { attached = [], inUse = [] } = world.node(node).record ?? {};
  for (const [field, names] of Object.entries({ volumesAttached: attached, volumesInUse: inUse })) {
    spans.sweep(`${field}/${node}/`, t, names);
    for (const name of names) {
      const about = { node, volume: volumes.get(name) };
      const label = `${about.volume ?? name} ${field === 'volumesInUse' ? 'in use' : 'attached'}`;
      const listed: State = { about, lane: 'attachment', label, text: `in ${field}`, tone: 'attached' };
      spans.set(`${field}/${node}/${name}`, t, listed);
    }
  }
}
