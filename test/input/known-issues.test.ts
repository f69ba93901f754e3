import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { knownIssuesFor } from '../../harness/input/known-issues.ts';
import { messageOf, UsageError } from '../../harness/errors.ts';
import { KNOWN_ISSUES } from '../../suites/known-issues.ts';
import { suite } from '../support/test.ts';

const test = suite('--known-issues');

const ISSUE = {
  mechanism: 'failed-reconstruction',
  upstream: 'https://example.com/1',
  invariants: ['volume-moves'],
  affects: [{ from: '1.30' }],
};
const [YAML, JSON_TEXT] = [stringify(ISSUE), JSON.stringify([ISSUE, ISSUE], undefined, '\t')];

async function read(folder: string, name: string, content: string | Buffer) {
  await writeFile(join(folder, name), content);
  return knownIssuesFor({ knownIssues: [join(folder, name)] });
}

const FORMS: [string, string | Buffer][] = [
  ['list.yaml', stringify([ISSUE, ISSUE])],
  ['documents.yml', `\ufeff# Ours\n---\n${YAML}---\n# none\n---\n${YAML}`.replaceAll('\n', '\r\n')],
  ['utf-16.yaml', Buffer.from(`\ufeff${YAML}---\n${YAML}`, 'utf16le')],
  ['big-endian.yaml', Buffer.from(`\ufeff${YAML}---\n${YAML}`, 'utf16le').swap16()],
  ['with space.json', `\ufeff${JSON_TEXT}`],
  ['list.ts', `const ours: object[] = ${JSON_TEXT}; export default ours;`],
  ['list.mts', `export default ${JSON_TEXT};`],
  ['list.js', `module.exports = ${JSON_TEXT};`],
];

for (const [name, content] of FORMS) {
  test(`reads ${name}, ahead of the suite's own`, async ({ folder }) => {
    assert.deepEqual(await read(await folder(), name, content), [ISSUE, ISSUE, ...KNOWN_ISSUES]);
  });
}

const WAIVER = 'waive: volume-moves\nreason: ours\n';

test('reads a waiver beside an issue, with its place', async ({ folder }) => {
  const where = await folder();
  assert.deepEqual((await read(where, 'both.yaml', `${YAML}---\n${WAIVER}`)).slice(0, 2), [
    ISSUE,
    { waive: 'volume-moves', reason: 'ours', place: `${join(where, 'both.yaml')}:8` },
  ]);
});

const MISTAKES: [string, string, RegExp][] = [
  ['no-reason.yaml', 'waive: volume-moves', /no-reason\.yaml:1: reason: is missing/],
  ['blank.yaml', WAIVER.replace('ours', '" "'), /blank\.yaml:2: reason: must not be empty/],
  ['no-waive.yaml', 'reason: ours', /no-waive\.yaml:1: waive: is missing/],
  ['waive.yaml', WAIVER.replace('moves', 'move'), /waive\.yaml:1: waive: unknown invariant .* are volume-moves/],
  ['selector.yaml', `${WAIVER}finaliser: x`, /selector\.yaml:3: finaliser: unknown field .* are finalizer/],
  ['label.yaml', `${WAIVER}labels: { tier: 1 }`, /label\.yaml:3: labels\.tier: .*put quotes/],
  ['pattern.yaml', `${WAIVER}namespace: e2e-.+`, /pattern\.yaml:3: namespace: Expected a namespace's name/],
  ['number.yaml', YAML.replace('"1.30"', '1.30'), /number\.yaml:6: affects\[0\]\.from: 1\.30 is .* write "1\.30"/],
  ['field.yaml', `${YAML}by_design: true`, /field\.yaml:7: by_design: unknown field .* nearest are byDesign/],
  ['invariant.yaml', YAML.replace('moves', 'move'), /invariant\.yaml:4: invariants\[0\]: .* nearest are volume-moves/],
  ['second.yaml', `${YAML}---\n${YAML.replace(/upstream.*\n/, '')}`, /second\.yaml:8: upstream: is missing/],
  ['range.yaml', `${YAML}    before: "1.29"`, /range\.yaml:6: affects\[0\]: no release is both/],
  ['twice.yaml', `${YAML}upstream: x`, /twice\.yaml:7: .*Map keys must be unique, in "upstream: x"/],
  ['cut.json', JSON_TEXT.slice(0, 30), /cut\.json:3: /],
  ['empty.json', '', /empty\.json is empty/],
  ['prose.yaml', 'nothing yet', /prose\.yaml:1: expected an issue/],
  ['named.ts', 'export const ours = [];', /named\.ts must have the list as its default export/],
  ['entry.ts', `export default [${JSON.stringify(ISSUE)}, {}];`, /entry\.ts, entry 2: mechanism: is missing/],
];

for (const [name, content, message] of MISTAKES) {
  test(`names the place and the cause in ${name}`, async ({ folder }) => {
    const error = await read(await folder(), name, content).catch((thrown: unknown) => thrown);
    assert.ok(error instanceof UsageError);
    assert.match(messageOf(error), message);
  });
}

test.run();
