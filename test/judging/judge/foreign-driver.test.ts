// Real histories of `watch` on 1.34.3, with democratic-csi's local-hostpath driver, whose volumes are folders of the
// host's disk. Where there are two such volumes, one needs attaching and the other does not.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { judgeHistory } from '../../../harness/judging/judge/check.ts';
import { KNOWN_ISSUES } from '../../../suites/known-issues.ts';
import { suite } from '../../support/test.ts';

const test = suite("another's CSI driver");

async function resultOf(name: string) {
  const folder = fileURLToPath(new URL(`../../fixtures/foreign-driver/${name}`, import.meta.url));
  const [result] = (await judgeHistory(folder, KNOWN_ISSUES)).results();
  assert.ok(result);
  const objects = (invariant: string) =>
    result.violations.flatMap((violation) => (violation.invariant === invariant ? violation.objects : [])).sort();
  return { ...result, objects };
}

test('a clean handover passes, with both volumes counted', async () => {
  const { verdict, checked } = await resultOf('clean-handover');
  assert.deepEqual([verdict, checked?.['rwo-single-mount']], ['passed', 2]);
});

test('a busy mount that a restarted kubelet forgets is the known double mount, on both volumes', async () => {
  const { verdict, objects, violations } = await resultOf('busy-mount-kubelet-restart');
  assert.deepEqual([verdict, objects('rwo-single-mount')], ['known', ['pv/held', 'pv/stuck']]);
  for (const violation of violations) assert.match(JSON.stringify(violation), /issues\/121937/);
});

test('an escaped writer, a disk held open raw and a leaked root file system are each found', async () => {
  const { verdict, objects } = await resultOf('escaped-writer');
  assert.deepEqual([verdict, objects('rwo-single-mount')], ['violated', ['pv/escape', 'pv/outside']]);
  assert.deepEqual(objects('nothing-outlives-pod'), ['pod/default/leaky']);
});

test.run();
