import type { Event } from '../../history/events.ts';
import type { ContainerState, Deletion, NamespaceState, NodeState, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Wait } from './suspensions.ts';

/** What a finding is about. It decides the finding's result, its timeline and what can suspend its deadline. */
export interface Subject {
  pods?: PodState[];
  volumes?: VolumeState[];
  namespace?: NamespaceState;
  /** The node at fault comes first. Without this, the pods' nodes. */
  nodes?: NodeState[];
  /** Detail for the mechanisms. */
  container?: ContainerState;
  deletion?: Deletion;
}

export interface Finding {
  /** The part of the promise that was broken. Findings of one clause and mechanism are grouped. */
  clause: string;
  subject: Subject;
  message: string;
  /** It tells an earlier finding of its group better, and is not a new one. */
  amends?: boolean;
  /** Why it may not be Kubernetes' fault, such as `on a starved host`. It is then left undecided. */
  doubt?: string;
}

/** A state that is a violation if it lasts: a deadline, or a contradiction that observers' lag could explain for a moment. */
export interface Obligation extends Omit<Finding, 'message'> {
  /** The same for as long as the state lasts. */
  key: string;
  since: number;
  allowed: number;
  /** Which row of the suspension table applies. Without it nothing excuses the state. */
  wait?: Wait;
  /** Called only when it is needed. */
  message: () => string;
}

export interface Reporter {
  violated(finding: Finding): void;
  unchecked(subject: Subject, clause: string): void;
}

export interface Check {
  /** Called after the world has taken the event in. */
  on?(event: Event): void;
  /** What is owed right now. Asked once a second. */
  obligations?(): Iterable<Obligation>;
  /** No obligation falls due this soon after it arises, so until one does they need be asked for only this often. */
  leastNotice?: number;
  /** Also ask just before these events, which can end a state too brief for the next second to see. */
  endedBy?(event: Event): boolean;
}

export interface Invariant {
  /** Its findings take a soak's whole length to show, so no stretch of the plan repeats them. */
  needsWholeRun?: boolean;
  /** Its findings rest on having seen a pod's whole life, so a gap in that life leaves them undecided. */
  needsWholeLife?: boolean;
  watch(world: World, report: Reporter): Check;
}

export const seconds = (ms: number): string => `${Math.round(ms / 100) / 10} s`;
