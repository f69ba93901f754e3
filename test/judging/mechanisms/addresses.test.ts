import assert from 'node:assert/strict';
import { KNOWN_ISSUES } from '../../../suites/known-issues.ts';
import { DEL_FAILED, leakAddress } from '../../support/history-runtime-leaks.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/addresses');

function leakOn(runtime: string, ...how: [string, Parameters<typeof leakAddress>[2]?]) {
  const h = new History({ runtime });
  leakAddress(h, ...how);
  return judged(h, KNOWN_ISSUES)
    .main.violations.map((each) => `${each.class} ${each.mechanism}`)
    .join();
}

test('a leak is known only on the runtime and the versions that are listed', () => {
  const expected = {
    'containerd://1.6.36': 'violated',
    'containerd://1.6.37': 'known',
    'containerd://1.7.22-k3s1': 'violated',
    'containerd://2.1.9+ds1': 'known',
    'containerd://Unknown': 'violated',
    'cri-o://1.34.3': 'violated',
  };
  for (const [runtime, verdict] of Object.entries(expected))
    assert.equal(leakOn(runtime, DEL_FAILED.undo()), `${verdict} failed-cni-undo-ignored`, runtime);
  assert.equal(leakOn('cri-o://1.34.3', DEL_FAILED.teardown()), 'known failed-cni-del-not-retried');
});

test('an address of no known pod is explained too', () => {
  assert.equal(leakOn('containerd://2.1.9', DEL_FAILED.undo(), { isOwned: false }), 'known failed-cni-undo-ignored');
});

test("another sandbox's failure explains nothing, nor does this one explain anything but the address", () => {
  assert.equal(leakOn('containerd://2.1.9', DEL_FAILED.undo('cd'.repeat(32))), 'violated undefined');
  assert.equal(leakOn('containerd://2.1.9', DEL_FAILED.undo(), { also: 'logs' }), 'violated undefined');
});

test.run();
