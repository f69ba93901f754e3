// A real three-minute soak with `all` faults. It pins format 1 of the soak's state, its history and its results.
import assert from 'node:assert/strict';
import { cp } from 'node:fs/promises';
import { readResults } from '../../../../harness/input/read-results.ts';
import { reopenFolder } from '../../../../harness/live/modes/soak/folder.ts';
import { reopenRecorder } from '../../../../harness/live/session/reopen-recorder.ts';
import { KNOWN_ISSUES } from '../../../../suites/known-issues.ts';
import { suite } from '../../../support/test.ts';

const test = suite('a recorded soak');
const findings = ({ results }) =>
  results.map(({ verdict, violations }) => [
    verdict,
    violations.map(({ invariant, mechanism }) => [invariant, mechanism]),
  ]);

test('opens whole, and is judged as it was when it ran', async ({ folder, defer }) => {
  const path = await folder();
  await cp(new URL('../../../fixtures/soak-format-1', import.meta.url), path, { recursive: true });
  const soak = await reopenFolder(path, {});
  defer(() => soak.release());
  assert.deepEqual([soak.begun, soak.settings.seed, soak.settings.faults], [true, 1, 'all']);

  const { recorder, past } = await reopenRecorder(soak.path, KNOWN_ISSUES);
  assert.deepEqual([past?.completed, past?.closed], [true, true]);
  assert.deepEqual(findings(recorder.results()), findings(await readResults(path)));
  assert.deepEqual(findings(recorder.results())[0][1][0], ['rwo-single-mount', 'kubelet-restart-before-unstage']);
});

test.run();
