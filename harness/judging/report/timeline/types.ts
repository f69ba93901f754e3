// What report.html draws. Times are the history's: milliseconds since it began.
import type { Violation } from '../../judge/results.ts';
import type { PodState } from '../../world/state.ts';
import type { Faults } from './faults.ts';
import type { Trends } from './trends.ts';

/** In the order that they are drawn under a node. */
export const LANES = [
  'overlap',
  'witness',
  'fault',
  'node',
  'namespace',
  'api',
  'kernel',
  'mount',
  'attachment',
  'call',
] as const;

export type Lane = (typeof LANES)[number];
export type Tone =
  'fault' | 'waiting' | 'running' | 'ending' | 'done' | 'process' | 'mount' | 'attached' | 'call' | 'error' | 'overlap';

/** What an event or a span concerns. */
export interface About {
  node?: string;
  /** Its record is filled in when the API shows it, which may be after its node does. */
  pod?: PodState;
  /** The volumes that the pod's claims were bound to at the time. */
  claimed?: string[];
  volume?: string;
  namespace?: string;
  run?: string;
  /** It affects everyone, as a restart of the control plane does. */
  everyone?: boolean;
}

/** A stretch in which one thing was in one state. A moment has `from` equal to `to`. */
export interface Span {
  about: About;
  lane: Lane;
  /** Follows the pod's name, if any, in the label of its row. */
  label: string;
  text: string;
  tone: Tone;
  from: number;
  to: number;
  /** Drawn only where a finding is about what a pod left behind. */
  minor?: boolean;
  /** If it lasts no longer than this, it may be only the observers' lag, and is not drawn. */
  toleratedMs?: number;
}

export interface Row {
  node: string | undefined;
  lane: Lane;
  label: string;
  spans: Span[];
  /** Some of its spans were left out for size, so a blank in it means nothing. */
  incomplete: boolean;
}

/** An event or a log line, in words. */
export interface Entry {
  t: number;
  node: string | undefined;
  kind: string;
  text: string;
}

export interface Timeline {
  /** When the result began. */
  origin: number;
  from: number;
  to: number;
  marks: { t: number; violation: Violation }[];
  rows: Row[];
  entries: Entry[];
  omitted: { spans: number; entries: number };
}

export interface Evidence {
  timelines: Timeline[];
  /** It has none, as too many other results come before it. */
  crowdedOut?: true;
  /** These two are of a soak or a watch. */
  trends?: Trends;
  faults?: Faults;
}
