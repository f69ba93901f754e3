import assert from 'node:assert/strict';
import { undisturbedId } from '../../../../harness/judging/grid/cell.ts';
import { claimFolder } from '../../../../harness/live/modes/sweep/folder.ts';
import { runSweep } from '../../../../harness/live/modes/sweep/sweep.ts';
import { suite } from '../../../support/test.ts';
import { quietSession, standIn } from '../../session/stand-in.ts';

const test = suite('a sweep');
const STEP = 'sweep/filesystem/after-node-stage-volume';
const CELLS = [`${STEP}/kill-kubelet/other-node`, `${STEP}/kill-kubelet/same-node`];

/** Its undisturbed run has given the cells already, and an earlier process has left a cluster. */
async function sweepUntil(context: Parameters<typeof standIn>[0], endsAt: number, settings = {}) {
  const { provider, cluster, calls } = await standIn(context);
  provider.takeOver = async () => [cluster];
  const common = { target: { choices: {}, flags: [] }, workers: 2, seed: 1, strict: false, keep: false };
  const folder = await claimFolder(await context.folder(), { ...common, patterns: [STEP], ...settings });
  context.defer(() => folder.release());
  const ended = await quietSession(context, { folder }, (session) => {
    const run = 'earlier';
    session.recorder.judge.take({
      t: 0,
      kind: 'begin',
      run,
      scenario: undisturbedId('filesystem'),
      attempt: 1,
      again: [],
    });
    session.recorder.judge.take({ t: 0, kind: 'witness', run, what: 'its calls', seen: true, cells: CELLS });
    session.recorder.judge.take({ t: 0, kind: 'end', run, outcome: 'completed' });
    return runSweep(session, provider, folder.settings, endsAt);
  });
  return { ...ended, calls };
}

test('runs each chosen cell, on a new cluster', async (context) => {
  const { results, calls } = await sweepUntil(context, Infinity);
  const ids = results
    .map(({ scenario }) => scenario)
    .filter((id) => id !== undisturbedId('filesystem') && id !== 'cluster');
  assert.deepEqual(ids.sort(), CELLS);
  assert.deepEqual(calls.slice(0, 2), ['remove', 'start']);
});

test('that has time for no cell is inconclusive', async (context) => {
  const { results } = await sweepUntil(context, 0);
  const own = results.find(({ scenario }) => scenario === 'sweep');
  assert.deepEqual([own?.verdict, own?.reason], ['inconclusive', 'no cell was run']);
});

test('that is deep runs the plans of its patterns, and records each', async (context) => {
  const id = 'sweep/no-volume/running/kill-sandbox/running/kill-kubelet/running/delete/no-successor';
  const { results, events } = await sweepUntil(context, Infinity, { depth: 2, patterns: [id] });
  const planned = events.filter((event) => event.kind === 'plan');
  assert.deepEqual(
    planned.map(({ run }) => run),
    [results.find(({ scenario }) => scenario === id)?.run],
  );
  assert.deepEqual(
    planned[0]?.moves.map(({ action }) => action),
    ['kill-sandbox', 'kill-kubelet', 'delete'],
  );
});

test.run();
