import assert from 'node:assert/strict';
import { toObjectRecord } from '../../../harness/live/observe/api/object-record.ts';
import { ApiObject, evictEndpoint, keepFinishedEndpoint, watchObjects } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'terminating-is-not-ready';
const test = suite(ID);

function endpoint(h) {
  const service = new ApiObject(watchObjects(h), 'Service', { selectsReadyPods: true });
  const pod = h.running({ grace: 100 });
  const slice = new ApiObject(h, 'EndpointSlice', { owners: service.asOwner, readyPods: [pod.record.uid] });
  return { h, service, pod, slice };
}

test('a deleted pod leaves the ready endpoints within the time of a reaction', () => {
  assertClause(ID, 'still-ready', { holds: [18], breaks: [26] }, (h, seconds) => {
    const { pod, slice } = endpoint(h);
    pod.delete().signal();
    h.wait(seconds);
    slice.update({ readyPods: undefined });
    h.wait(30);
  });
});

test('one that has gone is owed the same, and one that was never deleted is not', () => {
  assertClause(ID, 'still-ready', { holds: [false], breaks: [true] }, (h, isDeleted) => {
    const { pod } = endpoint(h);
    if (isDeleted) pod.delete().finish();
    h.wait(30);
  });
});

test('nothing is owed where the controller does not keep the slice up, or is away', () => {
  const holds = [
    ({ service }) => service.update({ selectsReadyPods: undefined }),
    ({ service }) => service.update({ terminating: true, finalizers: ['example.com/keep'] }),
    ({ slice }) => slice.update({ terminating: true, finalizers: ['example.com/keep'] }),
    ({ h }) => h.controlPlane.stop('kube-controller-manager'),
  ];
  assertClause(ID, 'still-ready', { holds, breaks: [({ h }) => h.worker.stop('kubelet')] }, (h, act) => {
    const made = endpoint(h);
    act(made);
    made.pod.delete();
    h.wait(30);
  });
});

test('the older Endpoints are held to the same, by their name', () => {
  assertClause(ID, 'still-ready', { holds: ['other'], breaks: ['web'] }, (h, name) => {
    new ApiObject(watchObjects(h), 'Service', { selectsReadyPods: true }).update({ name: 'web' });
    const pod = h.running({ grace: 100 });
    new ApiObject(h, 'Endpoints', { name }).update({ readyPods: [pod.record.uid] });
    pod.delete().signal();
    h.wait(26);
  });
});

test('a pod that is not Ready stops being ready, unless its Service publishes it anyway', () => {
  assertClause(ID, 'unready-is-ready', { holds: [true], breaks: [false] }, (h, publishes) => {
    const { pod, service } = endpoint(h);
    if (publishes) service.update({ selectsReadyPods: undefined, selectsUnreadyPods: true });
    pod.update({ ready: false });
    h.wait(26);
  });
});

test('a pod that has finished or gone leaves even the endpoints that are not ready', () => {
  assertClause(ID, 'finished-listed', { holds: [{ seconds: 15 }], breaks: [{}] }, keepFinishedEndpoint);
  assertClause(ID, 'gone-listed', { holds: [15], breaks: [26] }, (h, seconds) => {
    const { pod, slice } = endpoint(h);
    slice.update({ readyPods: undefined, unreadyPods: [pod.record.uid] });
    pod.delete().finish();
    h.wait(seconds);
  });
});

test('a pod that its kubelet is ending is owed what a deleted one is', () => {
  assertClause(ID, 'ending-is-ready', { holds: [15], breaks: [26] }, evictEndpoint);
});

test('a record has what the controller answers for', () => {
  const selects = (spec) => toObjectRecord('Service', { spec }).selectsReadyPods;
  const selector = { app: 'it' };
  const others = [{}, { selector, publishNotReadyAddresses: true }, { selector, type: 'ExternalName' }];
  assert.deepEqual([{ selector }, ...others].map(selects), [true, undefined, undefined, undefined]);
  const metadata = { annotations: { 'service.alpha.kubernetes.io/tolerate-unready-endpoints': 'true' } };
  assert.equal(toObjectRecord('Service', { metadata, spec: { selector } }).selectsUnreadyPods, true);

  const endpoints = [true, undefined, false].map((ready) => ({
    conditions: { ready },
    targetRef: { kind: 'Pod', uid: String(ready) },
  }));
  const readyIn = (manager) =>
    toObjectRecord('EndpointSlice', {
      metadata: { labels: { 'endpointslice.kubernetes.io/managed-by': manager } },
      endpoints,
    }).readyPods;
  assert.deepEqual(readyIn('endpointslice-controller.k8s.io'), ['true', 'undefined']);
  assert.equal(readyIn('example.com'), undefined);

  const subset = { addresses: endpoints.slice(0, 1), notReadyAddresses: endpoints.slice(2) };
  const { readyPods, unreadyPods } = toObjectRecord('Endpoints', { subsets: [subset, subset] });
  assert.deepEqual([readyPods, unreadyPods], [['true'], ['false']]);
});

function served(h, hasConditions = true) {
  const labels = { app: 'web' };
  const service = new ApiObject(watchObjects(h), 'Service', { selectsReadyPods: true, selector: labels });
  const pod = h.running({ grace: 100, labels }).update({ ready: true });
  const uids = [pod.record.uid];
  const podsThatAre = hasConditions ? { serving: uids, terminating: [] } : undefined;
  const slice = new ApiObject(h, 'EndpointSlice', { owners: service.asOwner, readyPods: uids, podsThatAre });
  return { h: h.wait(6), service, pod, slice, uids };
}

test('a Ready pod stays an endpoint for as long as it is selected', () => {
  const holds = [
    ({ pod }) => pod.update({ ready: false }),
    ({ pod }) => pod.update({ labels: {} }),
    ({ service }) => service.update({ selector: undefined }),
    ({ h, slice, uids }) => h.wait(18) && slice.update({ readyPods: uids }),
  ];
  assertClause(ID, 'ready-dropped', { holds, breaks: [() => {}] }, (h, act) => {
    const made = served(h);
    made.slice.update({ readyPods: undefined });
    act(made);
    h.wait(26);
  });
});

test('a terminating one stays too, where slices have the conditions', () => {
  assertClause(ID, 'serving-dropped', { holds: [false], breaks: [true] }, (h, hasConditions) => {
    const { pod, slice } = served(h, hasConditions);
    pod.delete();
    slice.update({ readyPods: undefined, podsThatAre: undefined });
    h.wait(26);
  });
});

test('those conditions follow the pod', () => {
  const wrong = {
    'terminating-unsaid': { terminating: false },
    'serving-unsaid': { serving: false },
    'unready-is-serving': { ready: false },
  };
  for (const [clause, state] of Object.entries(wrong))
    assertClause(
      ID,
      clause,
      { holds: [{}, { ready: false, serving: false }], breaks: [state] },
      (h, { ready = true, serving = true, terminating = true }) => {
        const { pod, slice, uids } = served(h);
        pod.delete().update({ ready });
        const podsThatAre = { serving: serving ? uids : [], terminating: terminating ? uids : [] };
        slice.update({ readyPods: undefined, unreadyPods: uids, podsThatAre });
        h.wait(26);
      },
    );
});

test('a finish goes unnoticed only if nothing else about the pod wakes the controller', () => {
  assertClause(ID, 'finish-unnoticed', { holds: [true], breaks: [false] }, (h, ready) => {
    const { pod, slice, uids } = served(h, false);
    slice.update({ readyPods: undefined, unreadyPods: uids });
    pod.update({ ready });
    h.wait(1);
    pod.exit().update({ ready: false, phase: 'Succeeded' });
    h.wait(26);
  });
});

test.run();
