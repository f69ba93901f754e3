import assert from 'node:assert/strict';
import * as releases from '../../../../../harness/live/cluster/kind/host/releases.ts';
import { UsageError } from '../../../../../harness/errors.ts';
import { suite } from '../../../../support/test.ts';
import { failureOf } from '../fake-host.ts';

const test = suite('releases');
const packaged = releases.availableReleases(true);

test('reads versions as people type them', () => {
  const resolved = ['v1.34.3', '1.34', ' V1.20 ', '1.20.1'].map((typed) => releases.resolveRelease(typed, packaged));
  assert.deepEqual(resolved, ['1.34.3', '1.34.3', '1.20.3', '1.20.1']);
});

test('offers the nearest releases for one that cannot be had', async () => {
  const error = await failureOf(() => releases.resolveRelease('1.27', packaged));
  assert.ok(error instanceof UsageError);
  assert.ok(error.message.includes('The nearest are 1.25.3, 1.29.4'), error.message);
});

test('does not take a prefix or a word for a version', async () => {
  for (const typed of ['1.3', '1', 'latest', '', '1.34.3.1', '2.0.0']) {
    assert.ok((await failureOf(() => releases.resolveRelease(typed, packaged))) instanceof UsageError, typed);
  }
});

test('the previous minor is the adjacent one or none', () => {
  assert.equal(releases.previousMinor('v1.34.3', packaged), '1.33.4');
  assert.equal(releases.previousMinor('1.29.4', packaged), undefined);
});

test('only releases before 1.19 need cgroup v1', () => {
  assert.ok((releases.whyHostCannotRun('1.18.8', true) ?? '').includes('needs cgroup v1'));
  assert.equal(releases.whyHostCannotRun('1.18.8', false), undefined);
  assert.equal(releases.whyHostCannotRun('1.20.1', true), undefined);
});

test("a user's build is completed by a release that is not of an older minor, where there is one", () => {
  const around = ['v1.31.0-alpha.1+abc', 'v1.26.0', 'v1.37.0'].map((own) => releases.releaseAround(own, packaged));
  assert.deepEqual(around, ['1.31.4', '1.29.4', '1.34.3']);
});

test('every official image is pinned, and the default release can be had both ways', () => {
  for (const release of releases.availableReleases(false)) {
    assert.match(releases.officialImage(release), /@sha256:[0-9a-f]{64}$/);
  }
  for (const way of [true, false]) assert.ok(releases.availableReleases(way).includes(releases.DEFAULT_RELEASE));
});

test.run();
