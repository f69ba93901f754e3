import assert from 'node:assert/strict';
import { compareVersions, parseVersion } from '../../../harness/judging/kubernetes/version.ts';
import { promises } from '../../../harness/judging/kubernetes/promises.ts';
import { suite } from '../../support/test.ts';

const test = suite('kubernetes/version');

test('reads what Kubernetes prints as its version, and nothing else', () => {
  assert.deepEqual(['1.34', 'v1.21.14', 'v1.36.0-alpha.1+abc', 'v1.30.2+k3s1'].map(parseVersion), [
    { minor: 34, patch: 0 },
    { minor: 21, patch: 14 },
    { minor: 36, patch: 0 },
    { minor: 30, patch: 2 },
  ]);
  for (const text of ['', 'v11.2', '1.34.3.1', '1.34x', 'v2.0.0'])
    assert.throws(() => parseVersion(text), /Expected a Kubernetes version/);
});

test('orders by minor and then by patch', () => {
  assert.deepEqual(['1.21.10', '1.22', '1.21.9', '1.9.20'].sort(compareVersions), [
    '1.9.20',
    '1.21.9',
    '1.21.10',
    '1.22',
  ]);
});

test('a promise holds from the first release that makes it', () => {
  assert.deepEqual(
    ['1.28.15', '1.29.0'].map((release) => promises(release, 'sidecarsStopLast')),
    [false, true],
  );
});

test.run();
