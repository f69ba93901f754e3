import assert from 'node:assert/strict';
import type { Event } from '../../../../harness/history/events.ts';
import type { ContainerRecord } from '../../../../harness/history/records.ts';
import { NewPods } from '../../../../harness/live/modes/watch/new-pods.ts';
import { watchRelease } from '../../../../harness/live/modes/watch/watch-release.ts';
import { suite } from '../../../support/test.ts';
import { quietSession, standIn } from '../../session/stand-in.ts';

const test = suite("a watched command's pods");

function pod(uid: string, status: Partial<ContainerRecord>): Event {
  const spec = { grace: 30, restartPolicy: 'Always', containers: [{ name: 'c', role: 'main' as const, ...status }] };
  return { t: 0, kind: 'pod', pod: { uid, namespace: 'default', name: uid, phase: 'Pending', ...spec } };
}

const warning = (uid: string, reason: string, message: string): Event => ({
  t: 0,
  kind: 'warning',
  object: `pod/default/${uid}`,
  uid,
  reason,
  message,
});

function unseen(...events: Event[]): string[] {
  const pods = new NewPods(['etcd']);
  for (const event of events) pods.take(event);
  return pods.witnesses().flatMap(({ what, seen }) => (seen ? [] : what));
}

test("the cluster's own pods prove nothing", () => {
  assert.deepEqual(unseen(pod('etcd', { state: 'running' })), ['a pod that the command made']);
});

test('one pod that ran is enough, however briefly', () => {
  for (const ran of [{ state: 'running' }, { state: 'terminated', reason: 'Completed' }] as const)
    assert.deepEqual(unseen(pod('a', {}), pod('b', ran), pod('b', { state: 'waiting' })), []);
});

test('a container that never had a process has not started', () => {
  const never = ['StartError', 'ContainerStatusUnknown'].map((reason) => ({ state: 'terminated' as const, reason }));
  for (const status of [{}, { state: 'waiting' } as const, ...never])
    assert.match(unseen(pod('etcd', { state: 'running' }), pod('a', status)).join(), /none ever started\)$/);
});

test('the Warning Event that gives the cause is cited', () => {
  const [what] = unseen(
    warning('a', 'FailedScheduling', 'no node is ready'),
    pod('a', { state: 'waiting' }),
    warning('a', 'Failed', 'Failed to pull image "app"'),
    warning('a', 'Failed', 'Error: ErrImagePull'),
    warning('etcd', 'Unhealthy', 'probe failed'),
  );
  assert.match(what!, /pod\/default\/a: Failed: Failed to pull image "app"\)$/);
});

test('a watch in which none started is inconclusive, and says so', async (context) => {
  const { provider } = await standIn(context);
  const { results } = await quietSession(context, {}, (session) => {
    const { recorder } = session;
    recorder.listen(({ kind, t }) => kind === 'begin' && recorder.take({ ...pod('a', {}), t }));
    return watchRelease(session, provider, { run: 'watch-1', command: ['true'], program: ['true'] });
  });
  assert.equal(results[0]?.verdict, 'inconclusive');
  assert.match(results[0].reason, /pods were made, and none ever started/);
});

test.run();
