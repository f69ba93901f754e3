import assert from 'node:assert/strict';
import { UsageError } from '../../harness/errors.ts';
import type { Untimed } from '../../harness/history/events.ts';
import { judgeHistory } from '../../harness/judging/judge/check.ts';
import { suite } from '../support/test.ts';
import { save } from './synthetic.ts';

const test = suite('history coherence');

const cluster: Untimed = {
  kind: 'cluster',
  name: 'kt',
  kubernetes: 'v1.34.3',
  runtime: 'containerd://1.6.20',
  createdAt: '',
  nodes: [],
  settings: [],
  flags: [],
};
const begin: Untimed = { kind: 'begin', run: 'a', scenario: 'pods/a', attempt: 1, again: [] };
const completed: Untimed = { kind: 'end', run: 'a', outcome: 'completed' };
const failed: Untimed = { kind: 'end', run: 'a', outcome: 'failed' };
const close: Untimed = { kind: 'close' };

/** Each list is what one process wrote. */
async function verdictsOf(folder: string, ...segments: Untimed[][]) {
  for (const events of segments)
    await save(
      folder,
      events.map((event) => ({ t: 0, ...event })),
    );
  return (await judgeHistory(folder, [])).results().map(({ verdict }) => verdict);
}

const senseless: [string, Untimed[], RegExp][] = [
  [
    'a run that begins twice',
    [cluster, begin, failed, begin, completed, close],
    /line 5: the run "a" begins for the second/,
  ],
  [
    'a failure that is taken back',
    [cluster, begin, failed, completed, close],
    /line 5: the run "a" ends for the second/,
  ],
  ['an end with no beginning', [cluster, completed, close], /line 3: the run "a" has not begun/],
  ['a run with no cluster', [begin, completed, close], /line 3: .* no cluster under observation/],
  ['events after the close', [cluster, close, begin, completed, close], /line 4: an event follows the close/],
];

for (const [what, events, message] of senseless) {
  test(`${what} is refused`, async ({ folder }) => {
    const error: unknown = await verdictsOf(await folder(), events).catch((thrown: unknown) => thrown);
    assert.ok(error instanceof UsageError);
    assert.match((error as Error).message, message);
  });
}

test('a run may stop, fail to resume, and then complete', async ({ folder }) => {
  const resumed: Untimed[] = [{ kind: 'resume', run: 'a' }, completed, close];
  assert.deepEqual(await verdictsOf(await folder(), [cluster, begin, failed, close], [failed, close], resumed), [
    'passed',
  ]);
});

test('a history with no close is inconclusive', async ({ folder }) => {
  assert.deepEqual(await verdictsOf(await folder(), [cluster, begin, completed]), ['passed', 'inconclusive']);
});

test.run();
