import assert from 'node:assert/strict';
import { VERDICTS } from '../../../harness/judging/judge/results.ts';
import { wantsColour } from '../../../harness/judging/report/colour.ts';
import { formatResult, formatSummary } from '../../../harness/judging/report/terminal.ts';
import { suite } from '../../support/test.ts';
import { doubleMount, excusedStop, hostileResult, proving, result, resultsOf, violation } from './samples.ts';

const test = suite('terminal report');
const plain = { colour: false };

test('a finding reads like a bug report', () => {
  assert.equal(
    formatResult(doubleMount, plain),
    `KNOWN  volumes/busy-mount-kubelet-restart on v1.34.3 (31 s)
  rwo-single-mount: pv/lun-0 (ReadWriteOnce) was mounted on worker and worker2 at once
    +12.1s  worker   unmount refused: target is busy (held by pid 812, sleep)
    +18.4s  worker2  mounted the volume for pod writer-2
  upstream: https://github.com/kubernetes/kubernetes/issues/121937
  again:    kube-teardown run volumes/busy-mount-kubelet-restart --k8s 1.34.3`,
  );
});

test('a pass is one line, and a skip or a doubt gives its reasons once', () => {
  assert.equal(formatResult(result(), plain), 'PASSED  volumes/busy-mount on v1.34.3 (31 s)');
  const skipped = formatResult(result({ verdict: 'skipped', reason: 'needs 1.29' }), plain);
  assert.equal(skipped, 'SKIPPED  volumes/busy-mount on v1.34.3\n  needs 1.29');
  const doubted = formatResult(
    result({ verdict: 'inconclusive', reason: 'no witness', undecided: ['no witness', 'a gap'] }),
    plain,
  );
  assert.deepEqual(doubted.split('\n').slice(1, -1), ['  no witness', '  a gap']);
});

test('a pass that left pods undecided says how many', () => {
  assert.ok(
    formatResult(result({ pods: { seen: 900, undecided: 3 } }), plain).includes('(31 s, 3 of 900 pods undecided)'),
  );
});

test('repeats are counted, and a known bug is told apart from a new one', () => {
  const text = formatResult(result({ verdict: 'violated', violations: [violation({ count: 3 })] }), plain);
  assert.ok(text.includes('at once (3 times) [known]\n'), text);
});

test('the summary has a table only for several versions or attempts', () => {
  const unchecked = ['the ledger'];
  const single = [result({ unchecked }), { ...doubleMount, unchecked }];
  assert.equal(formatSummary(single, plain), 'Not checked:\n  the ledger\n\n1 known, 1 passed');
  const several = resultsOf(
    result(),
    result({ attempt: 2, verdict: 'known' }),
    result({ scenario: 'x', kubernetes: 'v1.9.0' }),
  );
  assert.deepEqual(formatSummary(several.results, plain).split('\n').slice(0, 3), [
    'scenario            v1.9.0  v1.34.3',
    'volumes/busy-mount  -       known 1/2, passed 1/2',
    'x                   passed  -',
  ]);
  assert.ok(formatSummary([], plain).includes('Nothing ran'));
});

test('the summary says what was judged, excused and not checked, and still ends with the counts', () => {
  const again = { ...excusedStop, objects: ['pod/ns/b'], seconds: 40.2, count: 3 };
  const results = [proving, { ...proving, judged: { pods: 40, volumes: 5 }, scenario: 'x', excused: [again] }];
  assert.deepEqual(formatSummary(results, plain).split('\n'), [
    'Excused:',
    '  pod-leaves-terminating: pod/ns/b and 3 more, up to 41 s late (kubelet-down)',
    '',
    'Not checked:',
    '  the ledger',
    '',
    'judged 41 pods and 6 volumes; 4 deadlines excused; 1 clause unchecked',
    '2 passed',
  ]);
  assert.match(formatSummary([proving], plain), /a, 1 s late [^]*\njudged 1 pod and 1 volume; 1 deadline excused;/);
});

test('results without counts are not counted as having judged nothing', () => {
  const results = [proving, result({ scenario: 'old' }), result({ scenario: 'x', verdict: 'skipped' })];
  assert.match(formatSummary(results, plain), /unchecked; 1 older result without counts\n/);
});

test('text from the cluster cannot drive the terminal or issue workflow commands', () => {
  const results = VERDICTS.map(hostileResult);
  const text = [...results.map((one) => formatResult(one, plain)), formatSummary(results, plain)].join('\n');
  assert.doesNotMatch(text.replaceAll('\n', ''), /[\p{Cc}\p{Cs}\p{Bidi_Control}]/u);
  assert.doesNotMatch(text, /^\s*::|##\[/m);
  assert.ok(text.includes('\\x1b[2J'), text);
});

test('colour needs a terminal and no NO_COLOR', () => {
  assert.ok(wantsColour({ isTTY: true }, {}));
  assert.ok(!wantsColour({ isTTY: true }, { NO_COLOR: '1' }));
  assert.ok(!wantsColour({}, {}));
  assert.ok(formatResult(result(), { colour: true }).includes('\u001b[32mPASSED'));
});

test('a long reason is not repeated from one result to the next', () => {
  const [first, second] = ['one', 'other'].map((log) => result({ verdict: 'inconclusive', reason: log.repeat(50) }));
  assert.match(formatResult(first, { ...plain, after: first }), /^  for the same reason$/m);
  assert.match(formatResult(second, { ...plain, after: first }), /^  (other){50}$/m);
});

test.run();
