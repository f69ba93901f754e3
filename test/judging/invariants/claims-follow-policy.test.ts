import { takeClaim } from '../../support/history-controller-bugs.ts';
import { ApiObject, CONFIRMED, deleteAs, watchObjects, write } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'claims-follow-policy';
const test = suite(ID);

function setWithClaim(h, policy) {
  const statefulSet = { firstOrdinal: 0 };
  const set = new ApiObject(watchObjects(h), 'StatefulSet', {
    replicas: 1,
    statefulSet,
    claims: { templates: ['data'], ...policy },
  });
  const claim = new ApiObject(h, 'PersistentVolumeClaim', { name: 'data-it-0' });
  return { set, claim, pod: set.pod({ name: 'it-0' }) };
}

const scale = ({ set, pod }) => set.update({ replicas: 0 }) && deleteAs(pod, 'statefulset-controller').finish();
const remove = ({ set, pod }) => set.vanish() && deleteAs(pod, 'generic-garbage-collector').finish();
const orphan = (objects) => objects.set.update({ terminating: true, finalizers: ['orphan'] }) && remove(objects);
const replace = ({ pod }) => deleteAs(pod, 'statefulset-controller').finish();
const replaceThenScale = (objects) => replace(objects) && objects.set.update({ replicas: 0 });
const [SCALED, DELETED] = [{ whenScaled: true }, { whenDeleted: true }];

test('a claim goes with the scale-down or the deletion that its policy names', () => {
  const holds = [
    [SCALED, scale, 50],
    [DELETED, scale],
    [SCALED, remove],
    [DELETED, orphan],
    [SCALED, replaceThenScale],
  ];
  const breaks = [
    [SCALED, scale],
    [DELETED, remove],
  ];
  assertClause(ID, 'claim-kept', { holds, breaks }, (h, [policy, act, seconds = 58]) => {
    act(setWithClaim(h, policy));
    h.wait(seconds);
  });
});

test('a policy that is set after a pod has gone never reaches its claim', () => {
  assertClause(ID, 'claim-kept', { holds: [{}], breaks: [DELETED] }, (h, policy) => {
    const objects = setWithClaim(h, policy);
    scale(objects);
    objects.set.update({ claims: { templates: ['data'], ...DELETED } });
    h.wait(10);
    objects.set.vanish();
    h.wait(58);
  });
});

test('the garbage collector takes no other', () => {
  const holds = [
    [SCALED, scale],
    [DELETED, remove],
    [{}, scale, 'namespace-controller'],
  ];
  const breaks = [
    [DELETED, scale],
    [SCALED, remove],
    [SCALED, replace],
  ];
  assertClause(ID, 'claim-collected', { holds, breaks }, (h, [policy, act, by = 'generic-garbage-collector']) => {
    const objects = setWithClaim(h, policy);
    act(objects);
    write(h, by, 'delete', 'persistentvolumeclaims', { name: 'data-it-0' });
    objects.claim.vanish();
    h.wait(CONFIRMED);
  });
});

test('a policy that has only just changed may not have reached the claim', () => {
  assertClause(ID, 'claim-collected', { holds: [5], breaks: [6] }, (h, seconds) => {
    const objects = setWithClaim(h, DELETED);
    objects.set.update({ claims: { templates: ['data'] } });
    h.wait(seconds);
    remove(objects);
    write(h, 'generic-garbage-collector', 'delete', 'persistentvolumeclaims', { name: 'data-it-0' });
    objects.claim.vanish();
    h.wait(CONFIRMED);
  });
});

test('a set leaves alone a claim that something else controls', () => {
  const holds = [{ controls: undefined }, { controls: true, by: 'generic-garbage-collector' }];
  assertClause(ID, 'claim-taken', { holds, breaks: [{ controls: true }] }, takeClaim);
});

test.run();
