import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ClusterNode } from '../../../harness/live/cluster/types.ts';
import { confine, readManifests } from '../../../harness/live/scenario/manifests.ts';
import { suite } from '../../support/test.ts';

const test = suite('manifests');
const named = (name: string) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name } });

test('reads text, lists, objects and folders, in order', async ({ folder }) => {
  const path = await folder();
  await writeFile(join(path, 'b.yaml'), `---\n${JSON.stringify(named('b'))}\n---\n# nothing\n`);
  await writeFile(join(path, 'a.json'), JSON.stringify({ kind: 'List', items: [named('a')] }));
  await writeFile(join(path, 'README.md'), 'prose');
  const all = readManifests([pathToFileURL(path), named('c'), JSON.stringify(named('d'))]);
  assert.deepEqual(all, ['a', 'b', 'c', 'd'].map(named));
});

test("takes a chart's repeated key and empty namespace, as kubectl does", () => {
  const text = 'apiVersion: v1\nkind: Pod\nmetadata:\n  name: first\n  name: a\n  namespace:\n';
  assert.deepEqual(readManifests(text), [named('a')]);
});

test('names the cause of a bad one', () => {
  assert.throws(() => readManifests('app.yaml'), /For a file, give new URL/);
  assert.throws(() => readManifests({ apiVersion: 'v1', kind: 'Pod', metadata: {} }), /metadata\.name/);
  assert.throws(
    () => readManifests('a: 1\n- hunter2'),
    ({ message }: Error) => /line 2/.test(message) && !/hunter2/.test(message),
  );
});

test("keeps pods on the scenario's workers, unless they are placed already", () => {
  const [free, placed] = [{}, { nodeName: 'other' }].map((spec) => {
    const manifest = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'a' },
      spec: { template: { spec } },
    };
    confine(manifest, [{ name: 'ours' } as ClusterNode]);
    return JSON.stringify(spec);
  });
  assert.match(free!, /"values":\["ours"\]/);
  assert.equal(placed, '{"nodeName":"other"}');
});

test.run();
