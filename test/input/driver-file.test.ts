import assert from 'node:assert/strict';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../harness/errors.ts';
import { readDriverFile } from '../../harness/input/driver-file.ts';
import { suite } from '../support/test.ts';

const test = suite("a driver's file");

const LEAST = {
  StorageClass: '{ FromName: true }',
  DriverInfo: '{ Name: example.csi.dev }',
  Install: '{ manifests: [deploy/] }',
};
const BESIDE = {
  'deploy/node.yaml': 'apiVersion: apps/v1\nkind: DaemonSet\nmetadata: { name: node }',
  'class.yaml': 'apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: { name: fast }\nprovisioner: other.dev',
  'kustomization.yaml': 'resources: [deploy]',
  'broken.yaml': 'a: 1\nb: c: d',
  'image.tar': '',
};

/** Each part is on a line of its own, in the order of `LEAST`. */
async function readerIn(folder: string) {
  await mkdir(join(folder, 'deploy'));
  for (const [name, text] of Object.entries(BESIDE)) await writeFile(join(folder, name), text);
  return async (parts: Record<string, string> | string) => {
    const lines = Object.entries(Object.assign({}, LEAST, parts)).map(([name, value]) => `${name}: ${value}`);
    await writeFile(join(folder, 'driver.yaml'), typeof parts === 'string' ? parts : lines.join('\n'));
    return readDriverFile(join(folder, 'driver.yaml'));
  };
}

test("has Kubernetes' defaults, and finds its paths from its own folder", async ({ folder }) => {
  const read = await readerIn(await folder());
  const { storageClass, size, accessModes, declared, install } = await read({});
  assert.deepEqual(
    [storageClass, size, accessModes, declared],
    [{ provisioner: 'example.csi.dev' }, '5Gi', ['ReadWriteOnce'], {}],
  );
  assert.equal(install.manifests[0]?.kind, 'DaemonSet');
});

test('takes the class from a name, then an existing class, then a file', async ({ folder }) => {
  const read = await readerIn(await folder());
  const classOf = async (from: string) => {
    const { storageClass } = await read({ StorageClass: `{ FromFile: class.yaml, ${from} }` });
    return typeof storageClass === 'string' ? storageClass : storageClass.provisioner;
  };
  assert.equal(await classOf('FromName: yes, FromExistingClassName: slow'), 'example.csi.dev');
  assert.equal(await classOf('FromName: false, FromExistingClassName: slow'), 'slow');
  assert.equal(await classOf('FromExistingClassName: ""'), 'other.dev');
});

test('asks for the least size that the driver takes', async ({ folder }) => {
  const read = await readerIn(await folder());
  const sizeOf = async (range: string) =>
    (await read({ DriverInfo: `{ Name: a, SupportedSizeRange: ${range} }` })).size;
  assert.equal(await sizeOf('{ Min: 1Mi, Max: 1Ti }'), '1Mi');
  assert.equal(await sizeOf('{ Max: 1Gi }'), '1Gi');
  assert.equal(await sizeOf('{ Max: 1Ti }'), '5Gi');
});

test("passes over what is for Kubernetes' other tests", async ({ folder }) => {
  const read = await readerIn(await folder());
  const { declared } = await read({
    DriverInfo: `{ Name: a, SupportedFsType: { xfs: {} }, TopologyKeys: [zone], MaxFileSize: 1, Capabilities: {
      block: true, exec: true, RWX: true, multiplePVsSameID: true, capReadOnlyMany: true, multipods: } }`,
    ShortName: 'a',
    SnapshotClass: '{ FromFile: absent.yaml }',
    InlineVolumes: '[{ shared: true }]',
    Timeouts: '{ PodStart: 15m }',
  });
  assert.deepEqual(declared, { block: true, multipods: undefined });
});

test('reads images, archives and both forms of a command', async ({ folder }) => {
  const path = await folder();
  const read = await readerIn(path);
  const { install } = await read({ Install: '{ images: [image.tar, "a/b:1"], command: make up, timeout: 10m }' });
  assert.deepEqual(install.images, { 'a/b:1': join(path, 'driver.yaml:3') });
  assert.deepEqual([install.archives, install.timeoutMs], [[join(path, 'image.tar')], 600_000]);
  assert.deepEqual(install.command, ['sh', '-ec', 'make up']);
  assert.deepEqual((await read({ Install: '{ command: [sleep, 010] }' })).install.command, ['sleep', '010']);
});

test('a bad one is refused with the line and the cause', async ({ folder }) => {
  const read = await readerIn(await folder());
  const cases: [Record<string, string> | string, RegExp][] = [
    ['', /:1: expected StorageClass/],
    ['a: 1\n---\nb: 2', /:3: a second document/],
    ['a: 1\nb: [', /:2: not YAML/],
    ['- a', /:1: .*expected object/],
    [{ StorageClass: '' }, /:1: StorageClass: volumes have to be provisioned/],
    [{ StorageClass: '{ FromName: example.csi.dev }' }, /:1: StorageClass.FromName/],
    [{ StorageClass: '{ FromFile: absent.yaml }' }, /:1: StorageClass.FromFile: .*absent.yaml does not exist/],
    [{ StorageClass: '{ FromFile: deploy/node.yaml }' }, /:1: .*must hold one StorageClass/],
    [{ DriverInfo: '{}' }, /:2: DriverInfo.Name: is missing/],
    [{ DriverInfo: '{ Name: my driver }' }, /:2: DriverInfo.Name: with FromName/],
    [{ DriverInfo: '{ Name: a, Capabilites: { block: true } }' }, /:2: .*the nearest is Capabilities/],
    [{ DriverInfo: '{ Name: a, Capabilities: { Block: true } }' }, /:2: .*the nearest is block/],
    [{ DriverInfo: '{ Name: a, Capabilities: { block: maybe } }' }, /:2: DriverInfo.Capabilities.block/],
    [{ DriverInfo: '{ Name: a, SupportedSizeRange: { Min: 1GB } }' }, /:2: .*a size such as 1Gi/],
    [{ DriverInfo: '{ Name: a, SupportedSizeRange: { Min: 2Gi, Max: 1Gi } }' }, /:2: .*Min is above Max/],
    [{ DriverInfo: '{ Name: a, RequiredAccessModes: [ReadOnlyMany] }' }, /:2: .*pods must write/],
    [{ Install: '' }, /:3: Install: .*give manifests or a command/],
    [{ Install: '{ command: a, helm: b }' }, /:3: Install.helm: unknown field/],
    [{ Install: '{ manifests: [absent] }' }, /:3: Install.manifests.0: .*absent does not exist/],
    [{ Install: '{ manifests: broken.yaml }' }, /:3: .*broken.yaml: .*line 2/],
    [{ Install: '{ manifests: kustomization.yaml }' }, /:3: .*a command has to run/],
    [{ Install: '{ command: a, images: [absent.tar] }' }, /:3: Install.images.0: .*does not exist/],
    [{ Install: '{ command: a, timeout: soon }' }, /:3: Install.timeout: Expected a duration/],
    [{ Install: '{ command: a, sharedFolders: [data] }' }, /:3: .*a path in the nodes/],
  ];
  for (const [parts, cause] of cases)
    await assert.rejects(read(parts), (error: Error) => {
      assert.match(error.message, cause);
      return error instanceof UsageError;
    });
});

test.run();
