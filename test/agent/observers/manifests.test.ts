import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { observeManifests } from '../../../harness/agent/observers/manifests.ts';
import { suite } from '../../support/test.ts';

const test = suite('static pod manifests');
const manifest = (command, extra = '') =>
  `kind: Pod\nmetadata: {name: web${extra}}\nspec: {containers: [{name: a, image: b, command: [${command}]}]}\n`;

test('a change of content is reported, and a new revision only for a change of what runs', async ({ folder }) => {
  const path = await folder();
  const reports = [];
  const { poll } = observeManifests((report) => reports.push(report), path);
  for (const text of [
    manifest('first-command'),
    `# A comment\n${manifest('first-command')}`,
    manifest('first-command', ', labels: {a: b}'),
    manifest('second-command'),
  ]) {
    writeFileSync(`${path}/web.yaml`, text);
    poll();
  }
  rmSync(`${path}/web.yaml`);
  poll();
  const [first, labelled, changed, removed] = reports;
  assert.equal(reports.length, 4);
  assert.deepEqual([first.namespace, first.name], ['default', 'web']);
  assert.notEqual(labelled.digest, first.digest);
  assert.equal(labelled.revision, first.revision);
  assert.notEqual(changed.revision, first.revision);
  assert.equal(removed.gone, true);
  assert.doesNotMatch(JSON.stringify(reports), /command/);
});

test('hidden files and folders are passed over, and a file that is no pod has no name', async ({ folder }) => {
  const path = await folder();
  const reports = [];
  writeFileSync(`${path}/.web.yaml.swp`, manifest('a'));
  writeFileSync(`${path}/broken.yaml`, 'a: *nowhere\n}{');
  mkdirSync(`${path}/old`);
  observeManifests((report) => reports.push(report), path).poll();
  assert.deepEqual(
    reports.map(({ file, name }) => [file, name]),
    [['broken.yaml', undefined]],
  );
});

test.run();
