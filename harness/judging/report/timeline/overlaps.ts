import type { Event } from '../../../history/events.ts';
import { rwoSingleMount } from '../../invariants/rwo-single-mount.ts';
import type { World } from '../../world/world.ts';
import { shortNode } from '../wording.ts';
import type { OpenSpans } from './open-spans.ts';

const CHANGE_HOLDERS: Event['kind'][] = ['mount', 'use', 'container', 'volume', 'disk'];

/**
 * Keeps a span open while a volume is on two nodes. It asks the invariant, so a shared or node-local volume has none.
 * Gives what to call with each event, once the world has taken it in.
 */
export function trackOverlaps(world: World, spans: OpenSpans): (event: Event) => void {
  const check = rwoSingleMount.watch(world, { violated() {}, unchecked() {} });
  let open: string[] = [];
  return ({ kind, t }) => {
    if (open.length === 0 && !CHANGE_HOLDERS.includes(kind)) return;
    const overlaps = [...check.obligations!()];
    for (const key of open) if (!overlaps.some((each) => each.key === key)) spans.set(`overlap/${key}`, t, false);
    open = overlaps.map(({ key }) => key);
    for (const { key, since, allowed, subject } of overlaps) {
      const volume = subject.volumes![0]!.name;
      const text = `on ${subject.nodes!.map(({ name }) => shortNode(name)).join(' and ')} at once`;
      const state = { about: { volume }, label: volume, text, toleratedMs: allowed };
      spans.set(`overlap/${key}`, since, { ...state, lane: 'overlap', tone: 'overlap' });
    }
  };
}
