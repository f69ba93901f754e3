import assert from 'node:assert/strict';
import { copyFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { execa } from 'execa';
import { writeTree } from '../harness/live/cluster/kind/host/files.ts';
import { packageRoot } from '../harness/package.ts';
import { suite } from './support/test.ts';

const test = suite("the order of the harness's folders");
const JUDGING = ['kubernetes', 'world', 'invariants', 'mechanisms', 'judge', 'grid', 'report'].map(
  (name) => `judging/${name}`,
);
const LIVE = [
  'host',
  'cluster',
  'observe',
  'scenario/script',
  'scenario/storage',
  'scenario/workloads',
  'scenario/faults',
  'scenario',
  'session',
  'modes/run',
].map((name) => `live/${name}`);
const KIND = ['/host', '/image', '/node', ''].map((name) => `live/cluster/kind${name}`);
/** Each may import those before it. */
const ORDER = ['history', ...JUDGING, 'agent', ...LIVE, 'input', 'cli'];

const isAllowed = (from: string, to: string) =>
  ORDER.indexOf(to) < ORDER.indexOf(from) && (from !== 'agent' || to === 'history');

test('the linter refuses every import that points back up, and no other', async ({ folder }) => {
  const edges = ORDER.flatMap((from) => [
    ...ORDER.filter((to) => to !== from).map((to) => ({ from, to, allowed: isAllowed(from, to) })),
    { from, to: 'live/cluster/kind', allowed: false },
  ]);
  edges.push({ from: 'live/modes/run', to: 'live/modes/soak', allowed: false });
  for (const [index, from] of KIND.entries()) {
    for (const to of [...KIND, 'live/cluster'].filter((other) => other !== from))
      edges.push({ from, to, allowed: KIND.indexOf(to) < index });
    edges.push({ from, to: 'live/session', allowed: false });
  }
  const files = edges.map(({ from, to, allowed }) => ({
    path: `harness/${from}/to-${to.replaceAll('/', '-')}.ts`,
    text: `import type { Thing } from './${relative(from, to)}/thing.ts';\nexport type Other = Thing;\n`.replace(
      './../',
      '../',
    ),
    allowed,
  }));
  const cwd = await folder();
  await writeTree(cwd, Object.fromEntries(files.map(({ path, text }) => [path, text])));
  await copyFile(join(packageRoot, '.oxlintrc.json'), join(cwd, '.oxlintrc.json'));

  const { stdout } = await execa(join(packageRoot, 'node_modules/.bin/oxlint'), ['--format=json'], {
    cwd,
    reject: false,
  });
  const { diagnostics } = JSON.parse(stdout) as { diagnostics: { code: string; filename: string }[] };
  const refused = diagnostics
    .filter(({ code }) => code.includes('no-restricted-imports'))
    .map(({ filename }) => filename);
  const forbidden = files.filter(({ allowed }) => !allowed).map(({ path }) => path);
  assert.deepEqual([...new Set(refused)].sort(), forbidden.sort());
});

test.run();
