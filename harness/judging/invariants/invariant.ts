import type { Event, EventOf } from '../../history/events.ts';
import type { Deletion, NamespaceState, NodeState, PodState, VolumeState } from '../world/state.ts';
import type { Subject } from '../world/subject.ts';
import type { World } from '../world/world.ts';
import type { Wait } from './suspensions.ts';

/** An observer, by the kind of its events. */
export type Source = Event['kind'];

/** What it takes to know that a kubelet is late, and that nothing held it up. */
export const KUBELETS_PROGRESS: Source[] = ['pod', 'node', 'container', 'call', 'daemon', 'busy'];

export const ACROSS_A_GAP = 'across a gap in the record';

/** A deletion that a relist found has neither its true time nor, perhaps, its true grace. */
export const doubtIfLate = (...deletions: Deletion[]): string | undefined =>
  deletions.some(({ isLate }) => isLate) ? ACROSS_A_GAP : undefined;

/** Another's CSI driver broke the specification. */
export interface DriverFault {
  driver: string;
  /** What comes of it, which other invariants may find later, for as long as it `stands`. */
  leaves: 'a mount' | 'a failing call' | 'no volume' | 'nothing';
  stands: () => boolean;
}

/** One that explains no later finding. */
export const passingFault = (driver: string): DriverFault => ({ driver, leaves: 'nothing', stands: () => false });

export interface Finding {
  /** The part of the promise that was broken. Findings of one clause and mechanism are grouped. */
  clause: string;
  subject: Subject;
  message: string;
  /** The sources that it rests on, if they are not its invariant's. */
  needs?: Source[];
  /** It rests on the present alone, whatever its invariant's `needsSince`. */
  isOfThePresent?: true;
  /** It tells an earlier finding of its group better, and is not a new one. */
  amends?: boolean;
  /** Why it may not be Kubernetes' fault, such as `on a starved host`. It is then left undecided. */
  doubt?: string;
  /** Left undecided, it makes even a soak inconclusive. */
  weight?: 'decisive';
  driverFault?: DriverFault;
}

/** A state that is a violation if it lasts: a deadline, or a contradiction that observers' lag could explain for a moment. */
export interface Obligation extends Omit<Finding, 'message'> {
  /** The same for as long as the state lasts. */
  key: string;
  since: number;
  allowed: number;
  /** Which row of the suspension table applies. Without it nothing excuses the state. */
  wait?: Wait;
  /** When the runtime was asked to stop the container, from when it keeps the time by itself. */
  signalledAt?: number;
  /** Kubernetes itself asked for the time that it overruns by, so neither a starved host nor an earlier outage is why. */
  isAskedFor?: true;
  /** Called only when it is needed. */
  message: () => string;
}

export interface Reporter {
  violated(finding: Finding): void;
  unchecked(subject: Subject, clause: string): void;
}

/** By the kind of event. `any` hears every event, and does so first. */
export type Listeners = { [Kind in Source]?: (event: EventOf<Kind>) => void } & { any?: (event: Event) => void };

/** Each hears its events, even those that another listens to. */
export function together(...all: Listeners[]): Listeners {
  const entries = all.flatMap((each) => Object.entries(each)) as [string, (event: Event) => void][];
  return Object.fromEntries(
    entries.map(([kind]) => {
      const hearers = entries.filter(([other]) => other === kind);
      return [kind, (event: Event) => hearers.forEach(([, hear]) => hear(event))];
    }),
  );
}

export interface Check {
  /** Called after the world has taken the event in. */
  on?: Listeners;
  /** What is owed right now. Asked once a second. */
  obligations?(): Iterable<Obligation>;
  /** No obligation falls due this soon after it arises, so until one does they need be asked for only this often. */
  leastNotice?: number;
  /** Also ask just before these events, which can end a state too brief for the next second to see. */
  endedBy?(event: Event): boolean;
  /** Whether an object has done what it would take to break the promise. Those that have are counted as `checked`. */
  judges: {
    pod?(pod: PodState): boolean;
    volume?(volume: VolumeState): boolean;
    namespace?(namespace: NamespaceState): boolean;
    node?(node: NodeState): boolean;
  };
}

export interface Invariant {
  /** In a sentence, as a bug report would give what was expected. */
  promise: string;
  /** The sources that its findings rest on. While one is blind they are left undecided; the others do not matter. */
  needs: Source[];
  /** They rest on all that the nodes saw of a pod from this time on, so a node's gap since then leaves them undecided. */
  needsSince?(pod: PodState): number;
  /** Its findings take a soak's whole length to show, so no stretch of the plan repeats them. */
  needsWholeRun?: boolean;
  watch(world: World, report: Reporter): Check;
}

export const seconds = (ms: number): string => `${Math.round(ms / 100) / 10} s`;
