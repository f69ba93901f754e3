import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { summaryReader } from '../../../harness/live/observe/summary.ts';
import { suite } from '../../support/test.ts';
import { until } from './until.ts';

const test = suite("nodes' summaries");

test('one fetch serves all who want it, whichever other node or user fails', async ({ signal }) => {
  const [asked, answers] = [[], []];
  async function get(path) {
    const node = path.split('/')[4];
    asked.push(node);
    if (node === 'down') throw new Error('no answer');
    return Readable.from([JSON.stringify(node)]);
  }
  const user = (nodes, read) => ({ hear() {}, wants: () => nodes.map((node) => ({ node, read })) });
  const keep = (answer) => answers.push(answer);
  const users = [user(['a'], () => assert.fail()), user(['down', 'a'], keep), user(['a', 'b'], keep)];
  summaryReader({ get }, signal, users)({ kind: 'tick', t: 0 });
  await until(signal, () => answers.length === 3);
  assert.deepEqual(asked, ['a', 'down', 'b']);
  assert.equal(answers.filter((answer) => answer === 'a').length, 2);
});

test.run();
