import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { observeReapedCodes } from '../../../harness/agent/observers/reaped-codes.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { suite } from '../../support/test.ts';

const test = suite("the codes that containers' parents got");
const ID = 'b1'.repeat(32);
const EXIT = { kind: 'exit', pod: 'u', container: shortId(ID), exitCode: 255 } as const;
const reaped = (exitCode: number) => [{ ...EXIT, kind: 'reaped', exitCode }];

function fromFile(text: string, writtenAt: number) {
  const folder = mkdtempSync(`${tmpdir()}/reaped-`);
  const events: unknown[] = [];
  let now = 0;
  const codes = observeReapedCodes(
    (event) => events.push(event),
    { reaped: { folder, file: 'exit' } },
    () => now,
  );
  mkdirSync(`${folder}/${ID}`);
  for (; now <= 70_000; now += 1000) {
    if (now === writtenAt) writeFileSync(`${folder}/${ID}/exit`, text);
    if (now === 0) codes.noteExit(EXIT);
    else codes.poll();
  }
  rmSync(folder, { recursive: true });
  return events;
}

test("conmon's file is reported once, even if it comes a minute after the runtime's answer", () => {
  assert.deepEqual(fromFile('0', 0), reaped(0));
  assert.deepEqual(fromFile('137', 60_000), reaped(137));
  assert.deepEqual(fromFile('0', 62_000), []);
});

test('a file with no code says nothing', () => {
  for (const text of ['', '-1', '\0']) assert.deepEqual(fromFile(text, 0), []);
});

function fromLine(message: string, isLate = false) {
  const events: unknown[] = [];
  const codes = observeReapedCodes((event) => events.push(event), containerd);
  if (isLate) codes.noteExit(EXIT);
  codes.noteLine(`time="2026-12-31T13:20:47.630028403Z" level=info msg="${message}"`);
  if (isLate) codes.poll();
  else codes.noteExit(EXIT);
  return events;
}

const task = (status: string) =>
  String.raw`container_id:\"${ID}\"  id:\"${ID}\" pid:553 ${status}exited_at:{seconds:1798723247 nanos:628573171}`;

test("containerd's line of a shim's answer gives the code, which it leaves out if that is 0", () => {
  assert.deepEqual(fromLine(`received exit event ${task('')}`), reaped(0));
  assert.deepEqual(fromLine(`received container exit event ${task('exit_status:137 ')}`, true), reaped(137));
  const older = `&TaskExit{ContainerID:${ID},ID:${ID},Pid:1409,ExitStatus:3,ExitedAt:2026-12-31 07:25:22 +0000 UTC,}`;
  assert.deepEqual(fromLine(`received exit event ${older}`), reaped(3));
});

test('a code that containerd may have made up is no witness, nor is a line that is cut short or quoted', () => {
  const messages = [
    `received exit event ${task('exit_status:255 ')}`,
    `TaskExit event in podsandbox handler ${task('exit_status:137 ')}`,
    `received exit event ${task('').slice(0, 160)}`,
    `exec failed: msg="received exit event ${task('')}`,
  ];
  for (const message of messages) assert.deepEqual(fromLine(message), [], message);
});

test.run();
