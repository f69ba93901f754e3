import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Event } from '../../../harness/history/events.ts';
import { anyEvents } from '../../support/history-arbitrary.ts';
import { DEFECTS, lifecycles, live, withLag } from '../../support/history-lifecycles.ts';
import { closed, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/properties');

const SEED = 20260101;
const runs = (numRuns: number) => ({ seed: SEED, numRuns });

const shares = fc.array(fc.constantFrom(0, 0.1, 0.5, 1), { minLength: 1, maxLength: 13 });
const defects = fc.constantFrom(undefined, ...Object.values(DEFECTS));

const observed = (h: History, lag: number[]) => judgeEvents(withLag(closed(h), lag));

test('correct lifecycles pass, however the observers lag', () => {
  const property = fc.property(lifecycles, shares, (plans, lag) => {
    const { results } = observed(live(plans), lag);
    assert.deepEqual(
      results.map(({ verdict }) => verdict),
      ['passed'],
      results.at(-1)?.reason,
    );
  });
  fc.assert(property, runs(50));
});

for (const [invariant, defect] of Object.entries(DEFECTS)) {
  test(`a planted defect always breaks ${invariant}`, () => {
    const property = fc.property(lifecycles, shares, (plans, lag) =>
      observed(live(plans, defect), lag).breaches.some(({ violation }) => violation.invariant === invariant),
    );
    fc.assert(property, runs(6));
  });
}

test('shifting time changes nothing but the clock', () => {
  const timeless = (events: Event[]) =>
    JSON.stringify(judgeEvents(events).results, (key, value: unknown) =>
      key === 'at' || key === 'startedAt' ? 0 : value,
    );
  const property = fc.property(
    lifecycles,
    defects,
    fc.integer({ min: 1, max: 7 * 86_400_000 }),
    (plans, defect, by) => {
      const events = closed(live(plans, defect));
      assert.equal(timeless(events.map((event) => ({ ...event, t: event.t + by }))), timeless(events));
    },
  );
  fc.assert(property, runs(12));
});

test('repeating lists and censuses changes nothing', () => {
  const property = fc.property(lifecycles, defects, fc.integer({ min: 2, max: 9 }), (plans, defect, every) => {
    const events = closed(live(plans, defect));
    assert.deepEqual(judgeEvents(withRepeats(events, every * 1000)).results, judgeEvents(events).results);
  });
  fc.assert(property, runs(12));
});

test('no events that the schema accepts make the judge throw', () => {
  fc.assert(
    fc.property(
      anyEvents,
      (events) => !JSON.stringify(judgeEvents(events).results).includes('the check itself failed'),
    ),
    runs(40),
  );
});

/** Sends again all that is there, and then the lists and censuses that say so. */
function withRepeats(events: Event[], everyMs: number): Event[] {
  const present = new Map<string, Event>();
  return events.flatMap((event) => {
    const key = keyOf(event);
    if (key && 'gone' in event && event.gone) present.delete(key);
    else if (key) present.set(key, event);
    if (event.kind !== 'tick' || event.t % everyMs !== 0) return event;

    const { t } = event;
    const ids = (prefix: string) =>
      [...present.keys()].flatMap((each) => (each.startsWith(prefix) ? each.slice(prefix.length) : []));
    return [
      event,
      ...[...present.values()].map((each) => ({ ...each, t })),
      ...(['pod', 'node', 'volume'] as const).map((of): Event => ({ t, kind: 'listed', of, uids: ids(`${of} `) })),
      ...['worker', 'worker2'].map((node): Event => {
        const [mounts, containers, holdings] = [
          ids(`mount ${node} `),
          ids(`container ${node} `),
          ids(`holding ${node} `),
        ];
        return { t, kind: 'census', node, mounts, containers, holdings };
      }),
    ];
  });
}

function keyOf(event: Event): string | undefined {
  if (event.kind === 'pod') return `pod ${event.pod.uid}`;
  if (event.kind === 'node') return `node ${event.record.uid}`;
  if (event.kind === 'volume') return `volume ${event.volume.uid}`;
  if (event.kind === 'daemon') return `daemon ${event.node} ${event.daemon}`;
  if (event.kind === 'holding') return `holding ${event.node} ${event.what}/${event.id}`;
  return event.kind === 'mount' || event.kind === 'container' ? `${event.kind} ${event.node} ${event.id}` : undefined;
}

test.run();
