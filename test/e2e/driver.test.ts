// --driver on one real cluster, with a driver that is deployed as a third party's is.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execa } from 'execa';
import { readResults } from '../../harness/input/read-results.ts';
import { packageRoot } from '../../harness/package.ts';
import { whyNoEngine } from '../../scripts/prepare-host.ts';
import { suite } from '../support/test.ts';
import { buildDriver } from './driver/build.ts';

const TITLE = 'passes a sound driver through lost answers, and blames each flaw on the driver';
const test = suite("another's driver on a real cluster", { timeoutMs: 600_000 });
const noEngine = await whyNoEngine((line) => console.log(line));

const [SOUND, FLAWED] = ['volumes/repeated-calls', 'planted/driver-flaws'];
const CLAUSES = ['mounted-again', 'not-idempotent', 'unpublish-left-target', 'unstage-left-mount'];

if (noEngine) test.skip(`${TITLE}: ${noEngine}`);
else
  test(TITLE, async ({ folder, signal }) => {
    const [driver, out] = [await buildDriver(await folder()), join(await folder(), 'out')];
    const flags = ['--driver', driver, '--workers', '2', '--out', out];
    const argv = ['dist/harness/cli/main.js', 'run', SOUND, 'test/e2e/driver/flaws.ts', ...flags];
    const options = { cwd: packageRoot, cancelSignal: signal };
    const { exitCode, all } = await execa(process.execPath, argv, { ...options, all: true, reject: false });
    assert.equal(exitCode, 1, all);
    const { results } = await readResults(out);
    const [sound, flawed] = [SOUND, FLAWED].map((id) => results.findLast(({ scenario }) => scenario === id)!);
    assert.deepEqual(new Set(results.map(({ scenario }) => scenario)), new Set([SOUND, FLAWED]), all);

    const { verdict, checked = {}, unchecked } = sound!;
    const proof = [verdict, checked['driver-follows-spec'], checked['stage-before-publish'], unchecked];
    assert.deepEqual(proof, ['passed', 1, 1, []], all);

    const { violations } = flawed!;
    const own = violations.filter(({ invariant }) => invariant === 'driver-follows-spec');
    assert.deepEqual(own.map(({ clause = '' }) => clause).sort(), CLAUSES, all);
    for (const { objects } of own) assert.equal(objects.filter((each) => each.startsWith('pv/')).length, 1, all);
    // Such as that the node gave up the volume that is still mounted.
    for (const { blame, class: kind } of violations)
      assert.deepEqual([kind, blame], ['violated', { side: 'driver', driver: 'folders.csi.example' }], all);
    assert.match(all, /at fault: the driver folders.csi.example broke its side of the CSI specification/);
  });

test.run();
