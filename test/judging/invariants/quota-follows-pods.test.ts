import assert from 'node:assert/strict';
import { toObjectRecord } from '../../../harness/live/observe/api/object-record.ts';
import { ApiObject, watchObjects } from '../../support/history-objects.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const ID = 'quota-follows-pods';
const test = suite(ID);

test('a pod that has finished or gone is soon not charged', () => {
  const [finish, remove] = [(pod) => pod.exit().showFinished(), (pod) => pod.delete().finish()];
  const holds = [
    [finish, 48],
    [(pod) => pod.delete(), 57],
  ];
  for (const charged of [{ pods: 1 }, { cpu: 0.1 }])
    assertClause(
      ID,
      'still-charged',
      {
        holds,
        breaks: [
          [finish, 57],
          [remove, 57],
        ],
      },
      (h, [end, seconds]) => {
        new ApiObject(watchObjects(h), 'ResourceQuota').update({ charged });
        end(h.running({ grace: 100, requests: { cpu: 0.1 } }));
        h.wait(seconds);
      },
    );
});

test('a create that failed may be charged until the resync', () => {
  assertClause(ID, 'still-charged', { holds: [345], breaks: [357] }, (h, seconds) => {
    new ApiObject(watchObjects(h), 'ResourceQuota').update({ charged: { pods: 1 } });
    h.wait(seconds);
  });
});

test('a record has the pods and requests of a quota with no scope', () => {
  const status = { used: { pods: '2', 'requests.cpu': '100m', 'limits.memory': '1Gi', 'count/pods': '3' } };
  assert.deepEqual(toObjectRecord('ResourceQuota', { status }).charged, { cpu: 0.1, pods: 2 });
  assert.equal(toObjectRecord('ResourceQuota', { spec: { scopes: ['BestEffort'] }, status }).charged, undefined);
});

test.run();
