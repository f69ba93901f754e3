import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { INVARIANT_IDS } from '../../harness/judging/invariants/all.ts';
import { MECHANISMS } from '../../harness/judging/mechanisms/all.ts';
import { packageRoot } from '../../harness/package.ts';
import { pages, withTables } from '../../scripts/docs.ts';
import { suite } from '../support/test.ts';

const test = suite('the docs');
const RELATIVE_LINK = /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g;
const PATH_FROM_ROOT = /(?<![\w/.-])(?:harness|suites|scripts|test|docs|\.github)\/[\w./-]*[\w/]/g;
/** Such as `suites/TOPIC/NAME.ts`. */
const PLACEHOLDER = /[A-Z]{3}/;

const read = (path: string) => readFileSync(path, 'utf8');

/** As GitHub makes them. */
function anchorsOf(page: string): string[] {
  const prose = read(page).replace(/^```[^]*?^```/gm, '');
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function brokenIn(page: string): string[] {
  const links = [...read(page).matchAll(RELATIVE_LINK)].filter(([, file, anchor]) => {
    const target = file ? resolve(dirname(page), file) : page;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  const paths = [...read(page).matchAll(PATH_FROM_ROOT)].filter(
    ([path]) => !PLACEHOLDER.test(path) && !existsSync(join(packageRoot, path)),
  );
  return [...links, ...paths].map(([text]) => text);
}

test('the generated tables are current', async () => {
  for (const page of await pages()) assert.ok(read(page) === (await withTables(read(page))), `${page}: run make docs`);
});

test('a stale table is replaced, and an unknown one is refused', async () => {
  const page = await withTables('Before\n\n<!-- generated: faults -->\nstale\n<!-- end -->\n\nAfter\n');
  assert.match(page, /^Before\n[^]*`killNode\(node\)`, `power-cut`[^]*After\n$/);
  assert.doesNotMatch(page, /stale/);
  await assert.rejects(withTables('<!-- generated: fault --><!-- end -->'), /There is no table "fault"/);
});

test('every relative link, anchor and path leads somewhere', async () => {
  for (const page of await pages()) assert.deepEqual({ page, broken: brokenIn(page) }, { page, broken: [] });
});

test('a broken link, anchor or path is found', async ({ folder }) => {
  const page = join(await folder(), 'page.md');
  const good = '# A `title`\n[a](page.md#a-title) [b](#a-title) `harness/index.ts` `suites/TOPIC/NAME.ts`';
  await writeFile(page, `${good} [c](gone.md) [d](#comment) \`harness/gone.ts\`\n\`\`\`sh\n# comment\n\`\`\`\n`);
  assert.deepEqual(brokenIn(page), ['](gone.md)', '](#comment)', 'harness/gone.ts']);
});

test('every invariant and mechanism is described', () => {
  const missingFrom = (name: string, ids: string[]) =>
    ids.filter((id) => !read(join(packageRoot, 'docs', name)).includes(`\`${id}\``));
  assert.deepEqual(missingFrom('invariants.md', INVARIANT_IDS), []);
  const mechanisms = MECHANISMS.map(({ id }) => id);
  assert.deepEqual(missingFrom('known-issues.md', mechanisms), []);
});

test.run();
