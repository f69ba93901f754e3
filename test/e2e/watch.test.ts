import assert from 'node:assert/strict';
import { execa } from 'execa';
import { whyNoEngine } from '../../scripts/prepare-host.ts';
import { packageRoot } from '../../harness/package.ts';
import { readResults } from '../../harness/input/read-results.ts';
import { suite } from '../support/test.ts';

const TITLE = "judges a pod that is not ours, and takes the command's kubelet restart calmly";
const test = suite('watch on a real cluster', { timeoutMs: 600_000 });
const noEngine = await whyNoEngine((line) => console.log(line));

if (noEngine) test.skip(`${TITLE}: ${noEngine}`);
else
  test(TITLE, async ({ folder, signal }) => {
    const out = await folder();
    const command = [process.execPath, '--import', 'tsx', 'test/e2e/watch-user.ts'];
    const argv = ['dist/harness/cli/main.js', 'watch', '--workers', '1', '--out', out, '--', ...command];
    const options = { cwd: packageRoot, cancelSignal: signal };
    const { exitCode, all } = await execa(process.execPath, argv, { ...options, all: true, reject: false });
    assert.equal(exitCode, 0, all);
    assert.match(all, /^their own output$/m);
    assert.match(all, /^landed: pause-kubelet on .*\nhealed: pause-kubelet on /m);
    const { results } = await readResults(out);
    assert.deepEqual(
      results.map(({ scenario, verdict, pods }) => [scenario, verdict, pods?.seen]),
      [
        ['watch', 'passed', 0],
        ['watch/start', 'passed', 1],
        ['watch/stop', 'passed', 0],
      ],
    );
  });

test.run();
