// What a soak does and when, as a pure function of its seed. Times are milliseconds into the plan.
//
// Faults come in bursts, each followed by a calm. A fault starts afresh every deadline that it suspends, so without the
// calm a pod that is stuck for good would never be overdue.
import { ENDING_NAMES, ENDINGS, type EndingName } from '../../../judging/grid/plan/endings.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { randomFor, type Random } from '../random.ts';
import type { SoakSettings } from './folder.ts';

export const ROUND = 480 * SECOND;
const FAULTS_PER_ROUND = 6;
const FAULT_SPACING = 30 * SECOND;
const FIRST_FAULT = 15 * SECOND;
const WORK_SLOT = 30 * SECOND;
/** A fault that is later than this is passed over, as it would eat the calm in which deadlines run out. */
export const LATEST = ROUND / 4;

/** The faults of the table that Kubernetes promises to survive. Any change to this list changes every seed's plan. */
export const SAFE_FAULTS = [
  'restart-kubelet',
  'kill-kubelet',
  'stop-kubelet',
  'pause-kubelet',
  'restart-runtime',
  'kill-runtime',
  'pause-runtime',
  'restart-controller-manager',
  'partition',
  'power-cut',
  'drain',
  'stop-driver',
  'slow-calls',
  'failing-stops',
  'failing-unmounts',
  'kill-sandbox',
  'busy-mount',
  'failing-detach',
];

/** With --driver the deck has one more round. */
const DRIVER_FAULTS = [
  'stop-driver',
  'kill-driver',
  'kill-driver',
  'stop-driver-controller',
  'stop-driver-controller',
  'kill-driver-controller',
];

/** Scenarios of the suite, run amid the churn. Each round of `all` opens with one that is known to mount a volume twice. */
export const DOUBLE_MOUNT_SCENARIOS = [
  'volumes/busy-mount-kubelet-restart',
  'volumes/failed-reconstruction',
  'volumes/uncertain-stage',
];
export const HARSH_SCENARIOS = [
  'nodes/out-of-service',
  'runtime/force-delete-stop-fails',
  'termination/force-delete',
  'termination/shortened-grace',
  'volumes/busy-mount-force-delete',
  'volumes/failed-unstage',
  'volumes/force-delete-kubelet-stopped',
];

/** The faults and scenarios that cut their worker's power. */
const POWER_CUTS = ['power-cut', 'nodes/out-of-service'];

export interface PlannedFault {
  at: number;
  /** A fault's name, or a scenario's id. */
  name: string;
  /** The index of the worker that it hits. */
  worker: number;
  /** How long it stands, if it is one that lasts. */
  holdMs: number;
}

export const MANNERS = ['plain', 'sidecar', 'pre-stop', 'hanging-pre-stop', 'stubborn'] as const;

export type Workload =
  | { kind: 'pod' | 'deployment'; manner: (typeof MANNERS)[number] }
  | { kind: 'stateful-set'; volume: 'fibre-channel' | 'csi' | 'block'; workers: number[]; stubborn: boolean }
  | { kind: 'job' }
  | { kind: 'ends-by-itself'; ending: EndingName; volume: boolean }
  | { kind: 'deleted-while-starting'; afterMs: number; volume: boolean };

/** One namespace's life. */
export interface Recipe {
  workloads: Workload[];
  /** Whether the namespace is deleted with all that is in it, or emptied first. */
  ending: 'whole' | 'emptied';
}

type Choices = Pick<SoakSettings, 'seed' | 'faults' | 'workers' | 'extras'> & Partial<Pick<SoakSettings, 'target'>>;

export function* faultsBetween(choices: Choices, from: number, to: number): Generator<PlannedFault> {
  if (choices.faults === 'none') return;
  for (let round = Math.floor(from / ROUND); round * ROUND < to; round++)
    yield* faultsOfRound(choices, round).filter(({ at }) => at >= from && at < to);
}

/** Gives the next recipe at each call. How many a half-minute takes depends on the machine; which they are does not. */
export function recipesFor(choices: Choices): (at: number) => Recipe {
  const { seed, workers, extras } = choices;
  let [slot, taken] = [-1, 0];
  return (at) => {
    if (Math.floor(at / WORK_SLOT) !== slot) [slot, taken] = [Math.floor(at / WORK_SLOT), 0];
    const random = randomFor(seed, 'work', slot, taken++);
    const workloads = Array.from({ length: random.between(2, 4) }, () => workload(random, workers));
    const ending = random.pick(['whole', 'whole', 'emptied'] as const);
    // Drawn last, so that a seed keeps all the work that it gave without them.
    return { workloads: [...workloads, ...(extras ? extraWork(random, choices, slot * WORK_SLOT) : [])], ending };
  };
}

/** The endings that take a whole node are left to the sweep, as they would be faults, and change the calm. */
function extraWork(random: Random, choices: Choices, at: number): Workload[] {
  const kind = random.pick(['none', 'block', 'ends-by-itself', 'ends-by-itself'] as const);
  if (kind === 'none') return [];
  if (kind === 'ends-by-itself') {
    const ending = random.pick(ENDING_NAMES.filter((name) => ENDINGS[name].by === 'itself'));
    return [{ kind, ending, volume: random.pick([true, false]) }];
  }
  // The loop device that a kubelet stacks on a raw volume is the host's, and would outlive a power cut.
  const cuts = [...faultsBetween(choices, Math.max(0, at - LATEST), at + ROUND)].filter(({ name }) =>
    POWER_CUTS.includes(name),
  );
  // With --driver a fault avoids the worker that has the controller at that moment, so it may hit any.
  if (cuts.length > 0 && choices.target?.choices.driverFile) return [];
  const spared = [...Array(choices.workers).keys()].filter((index) => !cuts.some(({ worker }) => worker === index));
  const workers = random.shuffled(spared).slice(0, random.between(1, 2));
  return workers.length > 0 ? [{ kind: 'stateful-set', volume: 'block', workers, stubborn: false }] : [];
}

function faultsOfRound({ seed, faults, workers, target }: Choices, round: number): PlannedFault[] {
  const all = target?.choices.driverFile ? [...SAFE_FAULTS, ...DRIVER_FAULTS] : SAFE_FAULTS;
  // Dealt from a deck, so that every fault comes up once before any comes up twice.
  const roundsPerDeck = all.length / FAULTS_PER_ROUND;
  const deck = randomFor(seed, 'deck', Math.floor(round / roundsPerDeck)).shuffled(all);
  const dealt = (round % roundsPerDeck) * FAULTS_PER_ROUND;
  const names: string[] = deck.slice(dealt, dealt + FAULTS_PER_ROUND);
  const random = randomFor(seed, 'faults', round);
  if (faults === 'all') names.splice(0, 2, random.pick(DOUBLE_MOUNT_SCENARIOS), random.pick(HARSH_SCENARIOS));
  // A restart hides a leak, so of three or more workers the last is spared.
  const lastVictim = Math.max(1, workers - 2);
  return names.map((name, index) => ({
    at: round * ROUND + FIRST_FAULT + index * FAULT_SPACING,
    name,
    worker: random.between(0, lastVictim),
    holdMs: random.between(3, 20) * SECOND,
  }));
}

function workload(random: Random, workers: number): Workload {
  const kind = random.pick(['pod', 'deployment', 'deployment', 'stateful-set', 'stateful-set', 'job', 'starting']);
  if (kind === 'job') return { kind };
  if (kind === 'pod' || kind === 'deployment') return { kind, manner: random.pick(MANNERS) };
  const sometimes = random.between(1, 4) === 1;
  if (kind === 'starting')
    return { kind: 'deleted-while-starting', afterMs: random.between(0, 2500), volume: sometimes };
  return {
    kind: 'stateful-set',
    volume: random.pick(['fibre-channel', 'csi']),
    workers: random.shuffled([...Array(workers).keys()]).slice(0, random.between(1, 2)),
    stubborn: sometimes,
  };
}
