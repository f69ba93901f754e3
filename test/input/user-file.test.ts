import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readResults } from '../../harness/input/read-results.ts';
import { inBareShell } from '../cli/bare-host.ts';
import { suite } from '../support/test.ts';

const test = suite('a file that is a pipe');

const KIND = `--kind-config <(echo 'kind: Cluster')`;
const KNOWN = `--known-issues <(echo '[]')`;

/** With no engine, a command whose files were accepted ends inconclusive. */
async function assertAccepted(cwd: string, line: string) {
  const { exitCode, stderr } = await inBareShell(cwd, line);
  assert.equal(exitCode, 3, stderr);
  const { results } = await readResults(join(cwd, 'out'));
  assert.match(results.at(-1)!.reason, /No container engine/);
}

test('serves every release of a run', ({ folder }) =>
  folder().then((cwd) => assertAccepted(cwd, `run volumes/busy-mount --k8s 1.34,1.31 --out out ${KIND} ${KNOWN}`)));

test('serves a track record', ({ folder }) =>
  folder().then((cwd) => assertAccepted(cwd, `track-record --k8s 1.34 --out out ${KNOWN}`)));

for (const [command, flags] of Object.entries({ soak: '--duration 10m', sweep: '--workers 2' })) {
  test(`is kept for the resume of a ${command}, which may have a new pipe of the same name`, async ({ folder }) => {
    const cwd = await folder();
    await assertAccepted(cwd, `${command} ${flags} --out out ${KIND} ${KNOWN}`);
    await assertAccepted(cwd, `${command} --resume out`);
    await assertAccepted(cwd, `${command} --resume out --known-issues <(echo '[] # new')`);
    const { settings } = JSON.parse(await readFile(join(cwd, `out/${command}.json`), 'utf8'));
    assert.deepEqual(Object.values(settings.pipedKnownIssues), ['[] # new\n']);
  });
}

test.run();
