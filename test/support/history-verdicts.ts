// Judges synthetic histories, and asserts on what comes of it.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { Event } from '../../harness/history/events.ts';
import { Judge, type Breach } from '../../harness/judging/judge/judge.ts';
import type { Listed } from '../../harness/judging/judge/waiver.ts';
import type { InvariantId } from '../../harness/judging/judge/results.ts';
import { History } from './history.ts';

export function judgeEvents(events: Event[], knownIssues: Listed[] = []) {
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

export const judged = (history: History, knownIssues: Listed[] = []) => judgeEvents(closed(history), knownIssues);

export const worldOf = (history: History) => judgeEvents(history.events).judge.world;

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
    breachesOf(history).map(({ violation }) => violation.message),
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

/** Nothing is violated for this long, and a second later this clause is. */
export function assertMissedAfter(
  history: History,
  seconds: number,
  invariant: InvariantId,
  clause: string,
  message?: RegExp,
): void {
  assertQuiet(history.wait(seconds));
  assertViolates(history.wait(1), invariant, clause, message);
}

/** Takes the same steps in a new history for each value. Only those under `breaks` break the clause. */
export function assertClause<Value>(
  invariant: InvariantId,
  clause: string,
  { holds = [], breaks = [] }: { holds?: Value[]; breaks?: Value[] },
  act: (history: History, value: Value) => unknown,
): void {
  for (const [index, value] of [...holds, ...breaks].entries()) {
    const history = new History();
    act(history, value);
    const isBroken = breachesOf(history).some(
      (each) => each.violation.invariant === invariant && each.clause === clause,
    );
    assert.equal(
      isBroken,
      index >= holds.length,
      `${clause} ${isBroken ? 'is broken' : 'holds'} with value ${index}, ${inspect(value)}`,
    );
  }
}

export function assertInconclusive(history: History, doubt: RegExp): void {
  const { main } = judged(history);
  assert.equal(main.verdict, 'inconclusive', main.reason);
  assert.match(main.undecided.join('\n'), doubt);
}

export function assertUnchecked(history: History, clause: RegExp): void {
  assert.match(judged(history).main.unchecked.join('\n'), clause);
}

/** An invariant that has thrown is quiet too, which must not pass for its holding. */
export function breachesOf(history: History): Breach[] {
  const { breaches, results } = judged(history);
  assert.doesNotMatch(results.flatMap(({ undecided }) => undecided).join('\n'), /the check itself failed/);
  return breaches;
}
