import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { secrets } from '../../../harness/live/cluster/secrets.ts';
import type { ObservedCluster } from '../../../harness/live/scenario/script/observed-cluster.ts';
import { savePodLogs } from '../../../harness/live/session/pod-logs.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite("the logs of a finding's pods");
const LOG = 'cut off\nT1 stdout P it is swordf\nT2 stderr F oops\nT3 stdout F ish-1234 now\n';

test('are saved once, without a Secret that the runtime split', async ({ folder }) => {
  secrets.learn('swordfish-1234');
  const h = new History();
  h.running({ name: 'innocent' });
  const { uid } = h.running().update({ phase: 'Pending' });
  const { breaches } = judged(h);
  const run = async ({ argv }: { argv: string[] }) => ({
    exitCode: 0,
    stdout: argv[0] === 'find' ? 'main/0.log\n' : LOG,
  });
  const onBreach = (listener: (breach: unknown) => void) => ([...breaches, ...breaches].forEach(listener), () => {});
  const observed = { recorder: { onBreach }, recording: { agent: () => ({ run }) } } as unknown as ObservedCluster;
  const out = await folder();
  await savePodLogs(observed, out, assert.fail)();
  assert.deepEqual(await readdir(out), [`ns_app_${uid}.log`]);
  assert.equal(
    await readFile(join(out, `ns_app_${uid}.log`), 'utf8'),
    '==> main/0.log <==\nT2 stderr oops\nT1 stdout it is [redacted] now\n',
  );
});

test.run();
