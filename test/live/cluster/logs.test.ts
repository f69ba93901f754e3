import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { exportLogs } from '../../../harness/live/cluster/logs.ts';
import { suite } from '../../support/test.ts';

const test = suite('exporting logs');

test('a node that is down does not stop the rest, and tokens are left out', async ({ folder }) => {
  const root = await folder();
  await exportLogs(
    [
      { name: 'down', role: 'worker', run: () => Promise.reject(new Error('not running')) },
      { name: 'up', role: 'worker', run: async () => 'token abcdef.0123456789abcdef and eyJhbGc.eyJzdWI.c2ln' },
    ],
    root,
  );
  assert.ok((await readFile(join(root, 'down/journal.log'), 'utf8')).includes('not running'));
  assert.equal(await readFile(join(root, 'up/journal.log'), 'utf8'), 'token [redacted] and [redacted]\n');
});

test.run();
