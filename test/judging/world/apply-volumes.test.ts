import assert from 'node:assert/strict';
import { WITH_SIDECAR } from '../../support/history-pod.ts';
import { assertClause, assertQuiet, worldOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/apply-volumes');

test('a volume is abandoned when its pod first needs it no more', () => {
  const abandonedAt = (act) => {
    const h = new History();
    const pod = h.running({ volume: h.volume(), containers: WITH_SIDECAR });
    act(pod);
    h.wait(1);
    pod.update({});
    return worldOf(h).volume('lun-0').placements.get('worker').abandonedAt;
  };
  const stopped = (pod) => pod.show({ state: 'terminated' }).show({ state: 'waiting' }, 'proxy');
  for (const act of [(pod) => pod.vanish(), (pod) => pod.update({ phase: 'Failed' }), (pod) => stopped(pod).delete()])
    assert.equal(abandonedAt(act), 6000, String(act));
  for (const act of [stopped, (pod) => pod.delete().show({ state: 'terminated' })])
    assert.equal(abandonedAt(act), undefined, String(act));
});

test('a volume has a place only on the nodes that have listed or mounted it', () => {
  const h = new History();
  h.volume().inUse(h.worker);
  h.volume({ name: 'nfs', device: '7:1', uniqueName: undefined }).inUse(h.worker2);
  assert.deepEqual(
    [...worldOf(h).volumes.values()].map(({ placements }) => [...placements.keys()]),
    [['worker'], []],
  );
});

test('a node that a list leaves out has no volume attached', () => {
  assertClause('rwo-single-attach', 'volumesAttached', { holds: [[]], breaks: [['worker']] }, (h, uids) => {
    const volume = h.volume();
    volume.attached(h.worker);
    volume.attached(h.emit({ kind: 'listed', of: 'node', uids }).worker2);
  });
});

test('a mount of a volume that the node never listed was not released', () => {
  const h = new History();
  h.volume().mounted(h.worker);
  h.worker.update({});
  assertQuiet(h.wait(5));
});

test('a claim goes to the volume that was last bound to it, and not to one that is deleted', () => {
  const h = new History();
  const first = h.volume({ claim: undefined });
  first.update({ claim: 'ns/data' });
  const owner = () => worldOf(h).volumesByClaim.get('ns/data').name;
  assert.equal(owner(), 'lun-0');
  h.volume({ name: 'lun-1', device: '7:1', claim: 'ns/data' });
  first.update({ uid: 'deleted' }, true);
  assert.equal(owner(), 'lun-1');
  first.update({ uid: 'made-again' });
  assert.equal(owner(), 'lun-0');
});

test("a pod is held to its kubelet's release as soon as that is known", () => {
  assertClause(
    'grace-period-honoured',
    'out-of-turn',
    { holds: ['v1.28.3'], breaks: ['v1.29.0', 'custom'] },
    (h, kubelet) => {
      const { node } = h.running({ containers: WITH_SIDECAR }).delete().signal().signal({}, 'proxy');
      node.update({ kubelet });
      h.wait(3);
    },
  );
});

test('a busy mount holds up its volume, whether its path or its device says which that is', () => {
  for (const busy of [
    { path: '/var/lib/kubelet/plugins/kubernetes.io/fc/lun-0' },
    { path: '/elsewhere', device: '7:0' },
  ]) {
    const h = new History();
    h.volume({ name: 'other', device: '7:1' }).mounted(h.worker);
    h.volume().mounted(h.worker);
    h.worker.report({ kind: 'busy', holders: [], ...busy });
    const untils = [...worldOf(h).volumes.values()].map(({ conditions }) => conditions.until('unstage-failing'));
    assert.deepEqual(untils, [-Infinity, h.t]);
  }
});

test.run();
