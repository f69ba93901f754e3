import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { createProgress } from '../../../harness/judging/report/progress.ts';
import { formatResult } from '../../../harness/judging/report/terminal.ts';
import { suite } from '../../support/test.ts';
import { result } from './samples.ts';

const test = suite('progress');

function capture(isTTY: boolean, env = {}) {
  const seen = { text: '', now: 0 };
  const stream = new Writable({
    write(chunk, _, done) {
      seen.text += chunk;
      done();
    },
  });
  return {
    seen,
    progress: createProgress(Object.assign(stream, { isTTY, columns: 80, rows: 24 }), { env, now: () => seen.now }),
  };
}

for (const [where, isTTY, env] of [
  ['a pipe', false, {}],
  ['CI', true, { CI: 'true', NO_COLOR: '1' }],
] as const) {
  test(`${where} gets plain lines, no steps, and a status once a minute`, () => {
    const { seen, progress } = capture(isTTY, env);
    progress.started('a', 'first');
    progress.step('a', 'waiting');
    for (seen.now of [0, 59_000, 61_000]) progress.status(`at ${seen.now}`);
    progress.note('::error::\u001b[2J');
    progress.finished('a', formatResult(result(), { colour: true }));
    progress.stop();
    assert.equal(
      seen.text,
      'started  first\nat 0\nat 61000\n\\::error::\\x1b[2J\nPASSED  volumes/busy-mount on v1.34.3 (31 s)\n',
    );
  });
}

test('a terminal gets live lines with elapsed times, and keeps only the colours of a result', () => {
  const { seen, progress } = capture(true);
  progress.started('a', 'first');
  seen.now = 12_000;
  progress.step('a', 'waiting\u001b]0;title\u0007');
  assert.match(seen.text, /12 s {2}first.*waiting\\x1b\]0;title\\x07/);
  const line = formatResult(result(), { colour: true });
  progress.finished('a', line);
  progress.stop();
  seen.text = seen.text.slice(seen.text.indexOf(line));
  progress.status('late');
  assert.ok(seen.text.startsWith(`${line}\n`));
  assert.doesNotMatch(seen.text, /first|late/);
});

test.run();
