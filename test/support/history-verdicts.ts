// Judges synthetic histories, and asserts on what comes of it.
import assert from 'node:assert/strict';
import type { Event } from '../../harness/history/events.ts';
import { Judge, type Breach } from '../../harness/judging/judge/judge.ts';
import type { KnownIssue } from '../../harness/judging/judge/known-issue.ts';
import type { InvariantId } from '../../harness/judging/judge/results.ts';
import type { History } from './history.ts';

export function judgeEvents(events: Event[], knownIssues: KnownIssue[] = []) {
  const breaches: Breach[] = [];
  const onBreach = (breach: Breach) => breaches.push(breach);
  const judge = new Judge({ startedAt: '2026-01-01T00:00:00Z', knownIssues, onBreach });
  for (const event of events) judge.take(event);
  const results = judge.results();
  return { judge, breaches, results, main: results[0]! };
}

/** As if the run `main` completed now and the history were closed. The history itself can go on. */
export const closed = ({ events, t }: History): Event[] => [
  ...events,
  { t, kind: 'end', run: 'main', outcome: 'completed' },
  { t, kind: 'close' },
];

export const judged = (history: History, knownIssues: KnownIssue[] = []) => judgeEvents(closed(history), knownIssues);

/** No invariant has anything to say, and nothing is left open. */
export function assertHolds(history: History): void {
  const { results } = judged(history);
  assert.deepEqual(
    results.filter(({ verdict }) => verdict !== 'passed').map(({ reason }) => reason),
    [],
  );
}

/** Nothing is violated so far, though deadlines may be open. */
export function assertQuiet(history: History): void {
  assert.deepEqual(
    judged(history).breaches.map(({ violation }) => violation.message),
    [],
  );
}

/** The invariant is broken in this clause, and its last word on it matches. Other invariants may be broken too. */
export function assertViolates(history: History, invariant: InvariantId, clause: string, message = /./): void {
  const { breaches, main } = judged(history);
  const breach = breaches.findLast((each) => each.violation.invariant === invariant && each.clause === clause);
  const others = breaches.map((each) => `${each.violation.invariant}/${each.clause}`);
  assert.ok(breach, `Expected ${invariant}/${clause}, got [${others.join(', ')}] and "${main.reason}"`);
  assert.match(breach.violation.message, message);
  assert.equal(main.verdict, 'violated');
}

export function assertInconclusive(history: History, doubt: RegExp): void {
  const { main } = judged(history);
  assert.equal(main.verdict, 'inconclusive', main.reason);
  assert.match(main.undecided.join('\n'), doubt);
}

export function assertUnchecked(history: History, clause: RegExp): void {
  assert.match(judged(history).main.unchecked.join('\n'), clause);
}
