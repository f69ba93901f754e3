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

const MISTAKES: [string, string, RegExp][] = [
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
