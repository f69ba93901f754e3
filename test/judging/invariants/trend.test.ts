import assert from 'node:assert/strict';
import { Trend } from '../../../harness/judging/invariants/trend.ts';
import { randomFor } from '../../../harness/live/modes/random.ts';
import { suite } from '../../support/test.ts';

const test = suite('the trend test');
const HOUR = 3_600_000;
const WEEK_HOURS = 168;
const LIMITS = { warmUpMs: 1.5 * HOUR, shortestMs: 2 * HOUR, rise: 32, share: 0.2 };

/** The hour at which a week of this series, with 5% of noise and rare spikes and dips, is first said to drift. */
function foundAt(series: (hours: number) => number, seed = 1): number | undefined {
  const [trend, random] = [new Trend(LIMITS), randomFor(seed)];
  for (let t = 0; t < WEEK_HOURS * HOUR; t += 60_000) {
    const outlier = random.between(0, 499) === 0 ? random.pick([0.5, 3]) : 1;
    if (trend.add(t, series(t / HOUR) * outlier * (1 + random.between(-50, 50) / 1000))) return t / HOUR;
  }
  return undefined;
}

const sawtooth = (period: number) => (hours: number) => 100 + (200 * (hours % period)) / period;

function assertFound(series: (hours: number) => number, [earliest, latest]: [number, number]): void {
  for (const seed of [1, 2, 3]) {
    const hour = foundAt(series, seed);
    assert.ok(hour !== undefined && hour >= earliest && hour <= latest, `found at hour ${hour} with seed ${seed}`);
  }
}

function assertQuiet(series: (hours: number) => number): void {
  for (const seed of [1, 2]) assert.equal(foundAt(series, seed), undefined);
}

test('finds a leak of 1 MiB an hour within three days, and one of 30 within four hours', () => {
  assertFound((hours) => 100 + hours, [32, 72]);
  assertFound((hours) => 100 + 30 * hours, [3.5, 4]);
});

test('finds a slow leak under a sawtooth that dwarfs it', () => {
  assertFound((hours) => sawtooth(0.1)(hours) + hours, [32, 120]);
});

test('finds a leak that begins on the fifth day', () => {
  assertFound((hours) => 100 + 5 * Math.max(0, hours - 100), [106, 136]);
});

test('is quiet on noise, and on a sawtooth', () => {
  assertQuiet(() => 100);
  for (const period of [0.05, 0.3, 1, 2, 3]) assertQuiet(sawtooth(period));
});

test('is quiet on warm-up', () => {
  assertQuiet((hours) => 100 + 400 * Math.min(hours, 2));
  for (const pace of [0.2, 1, 2]) assertQuiet((hours) => 500 - 400 * Math.exp(-hours / pace));
  assertQuiet((hours) => 100 + 50 * Math.log1p(hours * 10));
});

test('is quiet on a step, and on a fall', () => {
  assertQuiet((hours) => (hours < 50 ? 100 : 400));
  assertQuiet((hours) => 400 - hours);
});

/** The first drift in this many minutes of a series with no noise, and the minute at which it is found. */
function exactly(series: (minute: number) => number, limits = {}, minutes = 120) {
  const trend = new Trend({ warmUpMs: 0, shortestMs: HOUR / 2, rise: 10, share: 0, ...limits });
  for (let minute = 0; minute < minutes; minute++) {
    const drift = trend.add(minute * 60_000, series(minute));
    if (drift) return { minute, ...drift };
  }
  return undefined;
}

test('a straight rise is found on the fifteenth test after the warm-up and the shortest stretch', () => {
  assert.deepEqual(
    exactly((minute) => minute),
    { minute: 44, from: 3, to: 38, overMs: 35 * 60_000 },
  );
  assert.equal(exactly((minute) => minute, { warmUpMs: HOUR / 6 }).minute, 54);
  assert.equal(exactly((minute) => minute, { shortestMs: HOUR }).minute, 74);
});

test('it must rise by enough, and by enough of where it began', () => {
  assert.equal(exactly((minute) => minute, { rise: 25 }).minute, 44);
  assert.equal(exactly((minute) => minute, { rise: 26 }).minute, 50);
  assert.equal(
    exactly((minute) => 1000 + minute, { share: 0.1 }),
    undefined,
  );
});

test('a rise to a level that the series has come down from is one more tooth', () => {
  assert.equal(
    exactly((minute) => (minute < 30 ? 500 : minute)),
    undefined,
  );
  assert.ok(exactly((minute) => (minute < 30 ? 35 : minute)));
});

test('a long series keeps its floor and its length when its buckets are merged', () => {
  const limits = { shortestMs: 10 * HOUR };
  const found = exactly((minute) => minute + (minute % 2 ? 0 : 5000), limits, 700);
  assert.deepEqual(found, { minute: 628, from: 29, to: 549, overMs: 520 * 60_000 });
});

test.run();
