import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeTree } from '../../../../harness/live/cluster/kind/host/files.ts';
import { readBinaries, withBinaries } from '../../../../harness/live/cluster/kind/image/binaries.ts';
import { checkRuntime, usualRuntime } from '../../../../harness/live/cluster/kind/image/containerd.ts';
import { checkRequest, type ClusterRequest } from '../../../../harness/live/cluster/kind/request.ts';
import { UsageError } from '../../../../harness/errors.ts';
import { suite } from '../../../support/test.ts';
import { failureOf, fakeHost, quiet } from './fake-host.ts';

const test = suite('a request for a cluster');

test('each mistake is a usage error that names its cause', async ({ folder }) => {
  const root = await folder();
  await writeTree(root, { 'text/kubelet': 'text' });
  const mistakes: [Partial<ClusterRequest>, string][] = [
    [{ workers: 1.5 }, 'workers, got 1.5'],
    [{ kubernetes: '1.34.3', image: 'node' }, 'give one of them'],
    [{ runtime: 'containerd-1', image: 'node' }, '--image brings a runtime of its own'],
    [{ binaries: join(root, 'nowhere') }, 'does not exist'],
    [{ binaries: join(root, 'text/kubelet') }, 'is not a folder'],
    [{ binaries: root }, 'holds none of'],
    [{ binaries: join(root, 'text') }, 'is not executable'],
    [{ loadImages: ['--all'] }, 'Expected an image'],
    [{ featureGates: { 'a b': true } }, 'got "a b"'],
    [{ featureGates: { A: false }, userConfig: { featureGates: { A: true } } }, 'sets it to true'],
  ];
  for (const [choices, cause] of mistakes) {
    const error = await failureOf(() => checkRequest({ workers: 2, ...choices }));
    assert.ok(error instanceof UsageError, error.message);
    assert.ok(error.message.includes(cause), error.message);
  }
});

test('containerd 2 is usual from 1.30, and is refused to a kubelet before 1.23', () => {
  assert.deepEqual(['1.29.4', 'v1.30.0-rc.1'].map(usualRuntime), ['containerd-1', 'containerd-2']);
  assert.throws(() => checkRuntime('containerd-2', '1.22.4'), /needs Kubernetes 1.23 or later/);
  checkRuntime('containerd-2', '1.23.0');
  checkRuntime('containerd-1', '1.17.5');
});

test('a folder with only a kubelet will do, and says its version', async ({ folder }) => {
  const binaries = join(await folder(), 'my build');
  await writeTree(binaries, { kubelet: '#!/bin/sh\necho Kubernetes v1.36.0-alpha.1.5+abc-dirty\n' });
  checkRequest({ workers: 2, binaries });
  assert.deepEqual((await readBinaries(binaries)).versions, { kubelet: 'v1.36.0-alpha.1.5+abc-dirty' });
});

test('a build that was not stamped with a version is refused', async ({ folder }) => {
  const binaries = await folder();
  await writeTree(binaries, { kubelet: '#!/bin/sh\necho Kubernetes v0.0.0-master\n' });
  assert.ok((await failureOf(() => readBinaries(binaries))).message.includes('reports "Kubernetes v0.0.0-master"'));
});

const stock = { image: 'node', version: 'v1.34.3', programs: { '/usr/bin/containerd': '/cache/containerd' } };

test("a runtime's program goes where the image has its own, and one that it lacks is named", async (context) => {
  const { home } = await fakeHost(context, { podman: 'echo /usr/bin/containerd; echo /usr/sbin/runc' });
  const own = (name) => `#!/bin/sh\n# ${name}\n`;
  await writeTree(home, { 'own/containerd': own('containerd'), 'own/runc': own('runc'), 'own/crio': own('crio') });
  const said = [];
  const monitor = { ...quiet, progress: (line) => said.push(line) };
  const { programs, ownBuilds } = await withBinaries('podman', stock, await readBinaries(join(home, 'own')), monitor);
  assert.deepEqual(Object.keys(programs), ['/usr/bin/containerd', '/usr/sbin/runc']);
  assert.equal(await readFile(programs['/usr/bin/containerd'], 'utf8'), own('containerd'));
  assert.deepEqual(ownBuilds, ['containerd', 'runc']);
  assert.match(said.join('\n'), /Warning: .* no crio to replace/);
});

test('a folder that would replace nothing is refused', async (context) => {
  const { home } = await fakeHost(context, { podman: 'true' });
  await writeTree(home, { 'own/crio': '#!/bin/sh\n' });
  const error = await failureOf(async () =>
    withBinaries('podman', stock, await readBinaries(join(home, 'own')), quiet),
  );
  assert.ok(error instanceof UsageError && error.message.includes('no crio to replace'), error.message);
});

test.run();
