import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Redactor } from '../../harness/agent/redactor.ts';
import { shorten } from '../../harness/agent/shorten.ts';
import { suite } from '../support/test.ts';
import { SEEDED } from './damage.ts';

const test = suite('redactor');

function knowing(...values: string[]): Redactor {
  const redactor = new Redactor();
  for (const value of values) redactor.learn(value);
  return redactor;
}

test("a value is taken out of the runtime's error, however often that was quoted", () => {
  const redactor = knowing('hunter2\0swordfish');
  let error = String.raw`invalid environment variable "PASSWORD=hunter2\x00swordfish": unknown`;
  let expected = 'invalid environment variable "PASSWORD=[redacted]": unknown';
  for (let depth = 0; depth < 4; depth++) {
    assert.equal(redactor.text(error), expected);
    [error, expected] = [JSON.stringify(error), JSON.stringify(expected)];
  }
});

test('any value is gone from any depth of JSON', () => {
  const value = fc.string({ unit: 'binary' }).map((middle) => `QQQQ${middle}ZZZZ`);
  const property = fc.property(value, fc.nat(3), (secret, depth) => {
    let text = `said ${secret} here`;
    for (let count = 0; count < depth; count++) text = JSON.stringify(text);
    assert.match(knowing(secret).text(text), /^[\\"]*said \[redacted\] here[\\"]*$/);
  });
  fc.assert(property, SEEDED);
});

test('no cut leaves more than three characters of a value', () => {
  const value = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';
  const text = `the error is ${value} and then more`;
  for (let cut = 1; cut < text.length - 4; cut++) {
    const forms = [text.slice(0, cut), `${text.slice(0, cut)}...`, shorten(text, { longest: cut + 3, tail: cut })];
    for (const form of forms) assert.doesNotMatch(knowing(value).text(form), /[A-Z]{4}/);
  }
});

test('lines of a value, its encodings and values of any script or size are taken out', () => {
  const long = Array.from({ length: 5000 }, (_, index) => index).join('-');
  const redactor = knowing('first-row\nsecond-row', 'p@ss/w<rd', 'пароль', long);
  const forms = ['second-row', 'p%40ss%2Fw%3Crd', btoa('p@ss/w<rd'), String.raw`p@ss/w\u003crd`, 'пароль', long];
  for (const form of forms) assert.equal(redactor.text(`<${form}>`), '<[redacted]>');
});

test('a short value goes only as a whole word, and other text stays as it was', () => {
  const text = String.raw`"Failed to delete pod" pod="ns/administrator" err="a\nb"`;
  assert.equal(knowing('admin', 'pod', '').text(`${text} user=admin`), `${text} user=[redacted]`);
});

test("an event's free text is redacted, and its names are not", () => {
  const event = { kind: 'warning', object: 'pod/db/postgres', message: 'no user postgres' };
  assert.deepEqual(knowing('postgres').event(event), { ...event, message: 'no user [redacted]' });
});

test('no value takes away the words and names by which a verdict reads a line', () => {
  const lines = [
    '"Failed to delete pod" err="pod not found" pod="default/postgres"',
    '"Error syncing pod" "KillContainerError": code = NotFound',
    '"Could not construct volume information" podName="0a1b" volumeSpecName="postgres"',
    'Operation for "{volumeName:kubernetes.io/csi/example.com^postgres podName:0a1b nodeName:}" failed',
    'UnmountVolume.TearDown failed',
    'UnmountDevice succeeded for volume (UniqueName: "kubernetes.io/csi/example.com^postgres")',
    'umount: /a: target is busy',
    `container finished" podID="${'0a1b'.repeat(8)}" exitCode=137`,
    'Stopping kubelet',
    'code=killed, status=15/TERM',
  ];
  for (const line of lines) {
    const words = line.match(/[\w.]+/g)!.filter((word) => !['nodeName', 'target'].includes(word));
    assert.equal(knowing(...words).text(line), line);
  }
  const warning = { kind: 'warning', reason: 'FailedKillPod', message: 'FailedKillPod' };
  assert.deepEqual(knowing('FailedKillPod').event(warning), { ...warning, message: '[redacted]' });
});

test('such a value still goes from the rest of the line', () => {
  const line = 'pod="default/postgres" err="pod not found: password postgres, found"';
  assert.equal(
    knowing('postgres', 'found').text(line),
    'pod="default/postgres" err="pod not found: password [redacted], [redacted]"',
  );
});

test.run();
