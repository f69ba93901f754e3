import assert from 'node:assert/strict';
import { installPackages } from '../../../../../harness/live/cluster/kind/host/packages.ts';
import { suite } from '../../../../support/test.ts';
import { fakeHost, quiet } from '../fake-host.ts';

const test = suite('installing packages');

test('updates first, gets past a dead source, installs only what is missing, and says so', async (context) => {
  const host = await fakeHost(context, {
    'dpkg-query': 'echo "runc installed"; echo "podman config-files"',
    'apt-get': '[ "$1" != update ]',
  });
  const lines: string[] = [];
  await installPackages(['runc'], quiet);
  await installPackages(['runc', 'podman'], { ...quiet, progress: (line) => lines.push(line) });
  const calls = (await host.calls()).filter((call) => call.startsWith('apt-get'));
  assert.match(calls.join('\n'), /^apt-get update -q\napt-get install .*=300 podman$/);
  assert.deepEqual(lines, ['Installing on this host, with apt-get: podman']);
});

test.run();
