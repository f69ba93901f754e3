import assert from 'node:assert/strict';
import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keepOneDefault } from '../../harness/agent/add-ons/default-class.ts';
import { provision, reclaim } from '../../harness/agent/add-ons/provisioner.ts';
import { IS_DEFAULT_CLASS, PROVISIONER } from '../../harness/agent/add-ons/settings.ts';
import { suite } from '../support/test.ts';

const test = suite("a node's add-ons");
const standard = (annotations = {}) => ({
  metadata: { name: 'standard', annotations },
  provisioner: PROVISIONER,
  reclaimPolicy: 'Delete',
});
const claim = (spec = {}, node = 'worker', provisioner = PROVISIONER) => ({
  metadata: {
    uid: 'abc',
    annotations: {
      'volume.kubernetes.io/selected-node': node,
      'volume.beta.kubernetes.io/storage-provisioner': provisioner,
    },
  },
  spec: { storageClassName: 'standard', ...spec },
});

async function placeIn(folder) {
  const writes = [];
  const write = async (method, path, body) => void writes.push({ method, path, body });
  const place = { node: 'worker', root: await folder(), mountTable: join(await folder(), 'mountinfo'), write };
  await writeFile(place.mountTable, '');
  return { place, writes };
}

test('a claim gets a folder only if it waits for this provisioner on this node', async ({ folder }) => {
  const { place, writes } = await placeIn(folder);
  for (const other of [claim({}, 'worker2'), claim({}, 'worker', 'theirs'), claim({ volumeName: 'bound' })])
    await provision(place, other, [standard()]);
  assert.deepEqual(writes, []);
  for (const impossible of [{ volumeMode: 'Block' }, { dataSource: {} }]) {
    await provision(place, claim(impossible), [standard()]);
    assert.equal(writes.pop().body.reason, 'ProvisioningFailed');
  }
  assert.deepEqual(await readdir(place.root), []);
  await provision(place, claim(), [standard()]);
  assert.equal((await stat(writes[0].body.spec.local.path)).mode & 0o777, 0o777);
});

test('the folder goes once its volume is released, unmounted and not to be retained', async ({ folder }) => {
  const { place, writes } = await placeIn(folder);
  await provision(place, claim(), [standard()]);
  const { metadata, spec } = writes.pop().body;
  const outcome = async (phase, { deletionTimestamp = 'now', policy = 'Delete', node = 'worker' } = {}) => {
    const volume = {
      metadata: { ...metadata, deletionTimestamp },
      spec: { ...spec, persistentVolumeReclaimPolicy: policy },
      status: { phase },
    };
    await reclaim({ ...place, node }, volume);
    return [writes.pop()?.method, (await readdir(place.root)).length];
  };
  assert.deepEqual(await outcome('Bound'), [undefined, 1]);
  assert.deepEqual(await outcome('Released', { node: 'worker2' }), [undefined, 1]);
  assert.deepEqual(await outcome('Released', { deletionTimestamp: null, policy: 'Retain' }), [undefined, 1]);
  assert.deepEqual(await outcome('Released', { deletionTimestamp: null }), ['DELETE', 1]);
  assert.deepEqual(await outcome('Released', { policy: 'Retain' }), ['PATCH', 1]);
  await writeFile(place.mountTable, '9 1 8:1 /volumes/pvc-abc /pods/1/volume rw\n');
  await assert.rejects(outcome('Released'), /still mounted/);
  await writeFile(place.mountTable, '');
  assert.deepEqual(await outcome('Released'), ['PATCH', 0]);
});

test("the default class stands back for as long as there is a user's", async () => {
  const theirs = { metadata: { name: 'theirs', annotations: { [IS_DEFAULT_CLASS]: 'true' } }, provisioner: 'theirs' };
  const annotationsAfter = async (...classes) => {
    let annotations;
    await keepOneDefault(async (_method, _path, { metadata }) => void ({ annotations } = metadata), classes);
    return annotations;
  };
  const ours = standard({ [IS_DEFAULT_CLASS]: 'true' });
  assert.equal(await annotationsAfter(ours), undefined);
  const demoted = await annotationsAfter(ours, theirs);
  assert.equal(demoted[IS_DEFAULT_CLASS], 'false');
  assert.equal(await annotationsAfter(standard(demoted), theirs), undefined);
  assert.equal((await annotationsAfter(standard(demoted)))[IS_DEFAULT_CLASS], 'true');
  assert.equal(await annotationsAfter(standard({ [IS_DEFAULT_CLASS]: 'false' })), undefined);
  assert.equal(await annotationsAfter({ ...ours, provisioner: 'theirs' }, theirs), undefined);
});

test.run();
