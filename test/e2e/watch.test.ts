import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { whyNoEngine } from '../../scripts/prepare-host.ts';
import { packageRoot } from '../../harness/package.ts';
import { readResults } from '../../harness/input/read-results.ts';
import { suite } from '../support/test.ts';

const TITLE =
  "gives pods that are not ours sealed Services, judges them, and takes the command's kubelet restart calmly";
const test = suite('watch on a real cluster', { timeoutMs: 600_000 });
const noEngine = await whyNoEngine((line) => console.log(line));

/** Those that kube-proxy writes by default. They are absent until the host has loaded conntrack. */
const CONNTRACK = ['/proc/sys/net/netfilter/nf_conntrack_max', '/sys/module/nf_conntrack/parameters/hashsize'];
const settings = CONNTRACK.filter(existsSync);
const hostSettings = () => Promise.all(settings.map((path) => readFile(path, 'utf8')));

if (noEngine) test.skip(`${TITLE}: ${noEngine}`);
else
  test(TITLE, async ({ folder, signal }) => {
    const out = await folder();
    const before = await hostSettings();
    const command = [process.execPath, '--import', 'tsx', 'test/e2e/watch-user.ts'];
    const argv = ['dist/harness/cli/main.js', 'watch', '--workers', '1', '--out', out, '--', ...command];
    const options = { cwd: packageRoot, cancelSignal: signal };
    const { exitCode, all } = await execa(process.execPath, argv, { ...options, all: true, reject: false });
    assert.equal(exitCode, 0, all);
    assert.deepEqual(await hostSettings(), before);
    assert.match(all, /^their own output$/m);
    assert.match(all, /^landed: pause-kubelet on .*\nhealed: pause-kubelet on /m);
    const { results } = await readResults(out);
    assert.deepEqual(
      results.map(({ scenario, verdict, pods }) => [scenario, verdict, pods?.seen]),
      [
        ['watch', 'passed', 0],
        ['watch/services', 'passed', 2],
        ['watch/start', 'passed', 1],
        ['watch/stop', 'passed', 0],
      ],
    );
    assert.equal(results[1]!.checked?.['terminating-is-not-ready'], 1);
  });

test.run();
