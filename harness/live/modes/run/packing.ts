// How many workers a list of scenarios is given, and in what order they ask for them, so that the whole ends soonest.
import { FORCE_DETACH, SECOND } from '../../../judging/kubernetes/timers.ts';
import { isSlow, type Scenario } from '../../scenario/scenario.ts';

/** Beyond this, another worker costs two processors more than it saves. */
const MOST_WORKERS = 8;
const QUICK_SECONDS = 10;

interface Item {
  scenario: Scenario;
}

/**
 * The longest start first, so that their waits overlap the rest. One that must be alone takes the cluster while that is
 * still empty. A slow one of those goes last, where it overlaps the wait for the kubelets' last collection.
 */
export const inStartingOrder = <Each extends Item>(items: Each[]): Each[] =>
  items.toSorted(({ scenario: a }, { scenario: b }) => turnOf(a) - turnOf(b) || secondsOf(b) - secondsOf(a));

/** Enough for any `jobs` of them at once, up to a limit. `undisturbed` of them are for a driver's controller. */
export function workersFor(items: Item[], jobs = Infinity, undisturbed = 0): number {
  const needs = items.map(({ scenario: { workers, disturbs } }) => ({
    workers,
    alone: disturbs === 'cluster' ? 0 : disturbs,
  }));
  const largest = Math.max(...needs.map(({ workers, alone }) => Math.max(workers, alone + undisturbed)));
  const toThemselves = needs.reduce((sum, { alone }) => sum + alone, 0);
  const shared = Math.max(undisturbed, ...needs.map(({ workers, alone }) => workers - alone));
  return Math.max(largest, Math.min(toThemselves + shared, jobs * largest, MOST_WORKERS));
}

function turnOf(scenario: Scenario): number {
  if (scenario.disturbs !== 'cluster') return 0;
  return isSlow(scenario) ? 1 : -1;
}

const secondsOf = (scenario: Scenario): number =>
  scenario.usualSeconds ?? (isSlow(scenario) ? FORCE_DETACH / SECOND : QUICK_SECONDS);
