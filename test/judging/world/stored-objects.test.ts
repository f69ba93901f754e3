import assert from 'node:assert/strict';
import { ApiObject, watchObjects } from '../../support/history-objects.ts';
import { worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/stored-objects');

const namesOf = (h, kind) =>
  worldOf(h)
    .stored.ofKind(kind, 'ns')
    .map(({ record }) => record.name);

test('a change waits two seconds for the other watches', () => {
  const h = watchObjects(new History());
  const job = new ApiObject(h, 'Job');
  assert.deepEqual([namesOf(h.wait(1), 'Job'), namesOf(h.wait(1), 'Job')], [[], [job.record.name]]);
});

test('a list takes away what it leaves out, of its own kind only', () => {
  const h = watchObjects(new History());
  const [, kept] = [
    ['Job', 'a'],
    ['Job', 'b'],
    ['Service', 'c'],
  ].map(([kind, name]) => new ApiObject(h, kind, { name }));
  h.emit({ kind: 'listed', of: 'object', only: 'Job', uids: [kept.record.uid] });
  assert.deepEqual([namesOf(h, 'Job'), namesOf(h, 'Service')], [['b'], ['c']]);
});

test('a dependent follows each change of its owners', () => {
  const h = watchObjects(new History());
  const owners = ['a', 'b'].map((name) => new ApiObject(h, 'Deployment', { name }));
  const [a, b] = owners.map(({ asOwner }) => asOwner);
  const dependent = new ApiObject(h, 'ReplicaSet');
  for (const [next, counts] of [
    [a, [1, 0]],
    [a, [1, 0]],
    [b, [0, 1]],
    [
      [...b, ...a],
      [1, 1],
    ],
    [undefined, [0, 0]],
  ]) {
    dependent.update({ owners: next });
    const { stored } = worldOf(h.wait(3));
    assert.deepEqual(
      owners.map((owner) => stored.dependentsOf(owner).length),
      counts,
    );
  }
});

test('nothing is kept of what has gone', () => {
  const h = watchObjects(new History());
  const before = [...worldOf(h).stored.all()].length;
  const owner = new ApiObject(h, 'ReplicaSet');
  owner.pod().delete().finish();
  owner.vanish();
  const { stored } = worldOf(h.wait(2));
  assert.deepEqual([[...stored.all()].length, stored.dependentsOf({ record: owner.record })], [before, []]);
});

test.run();
