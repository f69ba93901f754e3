// The shape of results.json. A released field keeps its name and meaning.
import type { InvariantId } from '../invariants/all.ts';

export { INVARIANT_IDS, type InvariantId } from '../invariants/all.ts';

export const RESULTS_FORMAT = 1;

/** From the one that wins when several apply. */
export const VERDICTS = ['violated', 'inconclusive', 'known', 'by-design', 'passed', 'skipped'] as const;

export type Verdict = (typeof VERDICTS)[number];

export const CLASSES = ['violated', 'known', 'waived', 'by-design'] as const;

export const verdictOf = (violation: Pick<Violation, 'class'>): Verdict =>
  violation.class === 'waived' ? 'known' : violation.class;

export interface Step {
  /** Since the result began. */
  seconds: number;
  /** A node's name, or `api`. */
  where: string;
  text: string;
}

/** Who broke its side of the CSI specification, and the name of the driver on the other side or on that one. */
export interface Blame {
  side: 'driver' | 'kubernetes';
  driver: string;
}

export interface Violation {
  invariant: InvariantId;
  /** The part of the promise that was broken. Absent from the results of earlier releases. */
  clause?: string;
  class: (typeof CLASSES)[number];
  /** The reason of the waiver that it matched. */
  reason?: string;
  mechanism?: string;
  upstream?: string;
  /** Only where a third party's calls were recorded, and show it. */
  blame?: Blame;
  /** Such as `pv/lun-0`, `pod/ns/writer`, `namespace/ns` and `node/worker`. */
  objects: string[];
  at: string;
  message: string;
  timeline: Step[];
  /** How many findings this one stands for, itself included. */
  count: number;
  /** With no mechanism those may have other causes, so this has the messages of the first few about other objects. */
  others?: string[];
  /** In a soak, the command that replays the stretch of the plan around it. */
  again?: string;
}

/** A deadline that would have been missed, had a condition not suspended it. */
export interface Excused {
  invariant: InvariantId;
  objects: string[];
  condition: string;
  /** By how long it would have been missed. */
  seconds: number;
  /** How many deadlines this one stands for, if more than itself. Then `seconds` is the longest. */
  count?: number;
}

export interface Result {
  scenario: string;
  /** What the scenario promises, in a sentence. */
  title?: string;
  kubernetes: string;
  runtime: string;
  attempt: number;
  verdict: Verdict;
  reason: string;
  /** Its id in the history, and when it began. */
  run: string;
  startedAt: string;
  seconds: number;
  /** How many objects each invariant judged. This and the next two are absent from the results of earlier releases. */
  checked?: Partial<Record<InvariantId, number>>;
  /** How many were judged by any invariant. */
  judged?: { pods: number; volumes: number };
  excused?: Excused[];
  /** The clauses that could not be observed. */
  unchecked: string[];
  /** Why it has no proof, one entry for each doubt. */
  undecided: string[];
  /** How many pods it covers, and how many of them a doubt concerns. */
  pods?: { seen: number; undecided: number };
  /** `seconds` is a soak's total time. It was observed for less if it was resumed, and its last cluster may be younger. */
  soak?: {
    observedSeconds: number;
    clusterAgeSeconds: number;
    clusters: number;
    resumes: number;
    lifecycles: number;
    faults: number;
  };
  /** Of a sweep's undisturbed run: the ids of the cells that its calls give, whether or not they were run. */
  cells?: string[];
  /** Of a deep sweep's plan: the abstract states that its pod passed through, in order. */
  states?: string[];
  witnesses: { what: string; seen: boolean }[];
  violations: Violation[];
  /** The command that repeats it. */
  again: string;
}

export interface Results {
  format: typeof RESULTS_FORMAT;
  tool: string;
  results: Result[];
  /** The waivers that matched no finding. Absent if none was given. */
  unusedWaivers?: string[];
}
