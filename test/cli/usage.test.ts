import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readResults } from '../../harness/input/read-results.ts';
import { suite } from '../support/test.ts';
import { assertRefused, onBareHost } from './bare-host.ts';

const test = suite('bad usage exits 2 before anything starts');

const FILES = {
  'kind.yaml': 'kind: Cluster\nnodez: []\n',
  'known.yaml': '- mechanism: failed-reconstuction\n',
  'proof.yaml': `{ mechanism: failed-reconstruction, upstream: "https://example.com/1", invariants: [volume-moves],
    affects: [{}], proofs: [{ scenario: volumes/busy-mout, red: "1.34" }] }`,
  'broken.ts': 'export default {{',
};

const REFUSALS: [string, RegExp][] = [
  ['rnu', /Did you mean run/],
  ['run --strikt', /Did you mean --strict/],
  ['run --repeat 0', /whole number from 1/],
  ['run --shard 3/2', /such as 2\/4/],
  ['run volumes/busy-mout', /The nearest are volumes\/busy-mount,/],
  ['run --k8s 1.33.9', /1\.33\.9 cannot be had on this host. The nearest are 1\.33\.1/],
  ['run --feature-gates Sidecars', /expected Name=true or Name=false/],
  ['run --binaries nowhere', /nowhere does not exist/],
  ['run --kind-config kind.yaml', /kind\.yaml:2: nodez: unknown field; the nearest is nodes/],
  ['run --known-issues known.yaml', /known\.yaml:1: mechanism: .* the nearest are failed-reconstruction/],
  ['run ./broken.ts', /Cannot load \.\/broken\.ts/],
  ['run volumes/busy-mount --workers 1', /needs 2 workers/],
  ['track-record --known-issues proof.yaml', /"volumes\/busy-mout". The nearest are volumes\/busy-mount,/],
  ['mark one', /mark works only inside the command of a running kube-teardown watch/],
  ['fault partition --for 5s', /fault works only inside/],
  ['watch', /missing required argument/],
  ['watch -- no-such-suite', /Cannot find the command "no-such-suite"/],
  ['watch /bin/sh --keep', /Put the flags first/],
];

for (const [line, message] of REFUSALS) {
  test(line, async ({ folder }) => {
    const cwd = await folder();
    for (const [name, text] of Object.entries(FILES)) await writeFile(join(cwd, name), text);
    await assertRefused(cwd, line.split(' '), message);
    assert.deepEqual((await readdir(cwd)).sort(), Object.keys(FILES).sort());
  });
}

test('an --out that holds a run', async ({ folder }) => {
  const cwd = await folder();
  await mkdir(join(cwd, 'out'));
  await writeFile(join(cwd, 'out/results.json'), 'earlier');
  await assertRefused(cwd, ['run', '--out', 'out'], /already holds a run/);
  assert.equal(await readFile(join(cwd, 'out/results.json'), 'utf8'), 'earlier');
});

test.run();

const bare = suite('a host with no engine');

bare('leaves a watch inconclusive, and its command not run', async ({ folder }) => {
  const cwd = await folder();
  const { exitCode } = await onBareHost(cwd, ['watch', '--out', 'out', '--', '/bin/sh', '-c', ': > ran', '--strict']);
  const [result, ...others] = (await readResults(join(cwd, 'out'))).results;
  assert.deepEqual([exitCode, result?.scenario, result?.verdict, others], [3, 'watch', 'inconclusive', []]);
  assert.ok(result!.reason.includes('No container engine'), result!.reason);
  assert.equal(result!.again, "kube-teardown watch --k8s 1.34.3 -- /bin/sh -c ': > ran' --strict");
  assert.ok(!existsSync(join(cwd, 'ran')));
});

bare.run();
