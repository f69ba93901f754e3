import assert from 'node:assert/strict';
import { toLabels } from '../../../harness/live/observe/api/records.ts';
import { adoptFor } from '../../../harness/live/scenario/adopt.ts';
import { Namespace } from '../../../harness/live/scenario/namespace.ts';
import { Skip } from '../../../harness/live/scenario/script/skip.ts';
import { suite } from '../../support/test.ts';
import { mockCluster } from './mock-cluster.ts';

const test = suite('adopt');

test('finds a pod by name or labels, and a claim once it is bound', async ({ defer }) => {
  const { script, emit } = mockCluster(defer);
  const home = new Namespace(script(), 'one');
  const adopt = adoptFor(home);
  const rest = { phase: 'Pending', grace: 30, restartPolicy: 'Always', containers: [] };
  const labels = toLabels({ labels: { app: 'db' } });
  emit({ kind: 'pod', pod: { ...rest, labels, uid: '1', name: 'live', namespace: home.name } });
  emit({ kind: 'pod', pod: { ...rest, labels, uid: '2', name: 'going', namespace: home.name, deletionGrace: 30 } });
  emit({ kind: 'pod', pod: { ...rest, labels, uid: '3', name: 'far', namespace: 'other' } });
  assert.equal((await adopt.pod({ app: 'db' })).name, 'live');
  assert.equal((await adopt.pod('far', { namespace: 'other' })).name, 'far');
  await assert.rejects(adopt.pod({ app: 'web' }), /never saw: a pod with app=web/);

  const volume = { uid: 'v', name: 'pv', accessModes: [], plugin: 'csi', claim: `${home.name}/data` };
  emit({ kind: 'volume', volume: { ...volume, phase: 'Available' } });
  await assert.rejects(adopt.claim('data'), /never saw: the claim/);
  emit({ kind: 'volume', volume: { ...volume, phase: 'Bound' } });
  const adopted = await adopt.claim('data');
  assert.equal(await adopt.claim('data'), adopted);
  assert.throws(() => adopted.disk.path, Skip);
});

test.run();
