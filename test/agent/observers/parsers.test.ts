import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { parseAuditEntry } from '../../../harness/agent/observers/audit-entry.ts';
import { parseBundle } from '../../../harness/agent/observers/bundle.ts';
import { busyPathIn } from '../../../harness/agent/observers/busy.ts';
import { lineSplitter } from '../../../harness/agent/observers/follow.ts';
import { parseJournalEntry } from '../../../harness/agent/observers/journal.ts';
import { logFilter } from '../../../harness/agent/observers/log-filter.ts';
import { parseMountTable } from '../../../harness/agent/observers/mount-table.ts';
import { eventSchema } from '../../../harness/history/events.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';
import { damagedBytes, damagedJson, SEEDED } from '../damage.ts';

const test = suite("observers' parsers");
const linesOf = (name: string) =>
  readFileSync(new URL(name, import.meta.url), 'utf8')
    .trim()
    .split('\n');
const assertEvent = (report: object) => void eventSchema.parse({ t: 0, node: 'worker', ...report });

test('a damaged audit entry gives a valid event or nothing', () => {
  const property = fc.property(damagedJson(linesOf('audit-1.34.3.jsonl')[0]!), (line) => {
    const deletion = parseAuditEntry(line);
    if (deletion) assertEvent({ ...deletion.request, tookMs: deletion.answeredAt - deletion.receivedAt });
  });
  fc.assert(property, SEEDED);
});

test('a damaged journal entry gives a valid event or nothing', () => {
  const property = fc.property(fc.oneof(...linesOf('journal-1.34.3.jsonl').map(damagedJson)), (json) => {
    const entry = parseJournalEntry(json, containerd);
    if (!entry) return;
    assert.ok(Number.isFinite(entry.at));
    assert.doesNotMatch(entry.cursor, /\0/);
    assertEvent({ kind: 'log', unit: entry.unit, line: logFilter(containerd)(entry) ?? '' });
    assertEvent({ kind: 'busy', path: busyPathIn(entry.text) ?? '', holders: [] });
  });
  fc.assert(property, SEEDED);
});

test('a journal message is cut before any pattern sees it', () => {
  const entry = { __CURSOR: 's=1', __MONOTONIC_TIMESTAMP: '1', MESSAGE: 'reconstruct '.repeat(100_000) };
  assert.equal(parseJournalEntry(JSON.stringify(entry), containerd)?.text.length, 48 << 10);
});

test('a damaged bundle gives a valid container or nothing', () => {
  const linux = {
    cgroupsPath: `/kubepods/pod${'a'.repeat(32)}/abc`,
    devices: [{ type: 'b', major: 7, minor: 3 }],
    resources: { devices: [{ allow: false }] },
  };
  const spec = JSON.stringify({ annotations: { 'io.kubernetes.cri.container-name': 'main' }, linux });
  const property = fc.property(damagedJson(spec), (json) => {
    const { pod, name, rawDevices } = parseBundle(json, containerd) ?? {};
    if (pod) assertEvent({ kind: 'container', id: 'abc', pid: 1, pod, name, devices: rawDevices });
  });
  fc.assert(property, SEEDED);
});

test('any path that the kernel can write in a mount table is read back', () => {
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(' - ', '\n', '\r', '\u2028', '\\040', '\t'));
  const property = fc.property(fc.array(piece), fc.constantFrom('7:3', '0:9'), (pieces, device) => {
    const path = `/var/lib/kubelet/x${pieces.join('')}x`;
    const escaped = path.replaceAll(/[ \t\n\\]/g, (found) => `\\${found.charCodeAt(0).toString(8).padStart(3, '0')}`);
    const table = `9 2 ${device} / ${escaped} rw shared:5 - ext4 /dev/loop3 rw\n`;
    assert.deepEqual(parseMountTable(table), [
      { kernelId: '9', parentId: '2', device, root: '/', path, groups: ['5'], fs: 'ext4', options: 'rw' },
    ]);
  });
  fc.assert(property, SEEDED);
});

test('a damaged line of a mount table names no odd device, and hides no other line', () => {
  const line = Buffer.from('9 2 7:3 / /var/lib/kubelet/a rw shared:5 - ext4 /dev/loop3 rw');
  const property = fc.property(damagedBytes(line), (damaged) => {
    const table = parseMountTable(`${String(damaged)}\n1 0 7:0 / /last rw - ext4 /dev/loop0 rw\n`);
    for (const { device } of table) assert.match(device, /^\d+:\d+$/);
    assert.equal(table.at(-1)?.path, '/last');
  });
  fc.assert(property, SEEDED);
});

test("a program's lines are the same however they are cut, but for those that are too long", () => {
  const property = fc.property(
    fc.array(fc.string({ maxLength: 12 })),
    fc.integer({ min: 1, max: 30 }),
    (lines, cut) => {
      const text = lines.map((line) => `${line}\n`).join('');
      const split = lineSplitter(6);
      const given = [];
      for (let at = 0; at < text.length; at += cut) given.push(...split(text.slice(at, at + cut)));
      assert.deepEqual(
        given,
        lines.filter((line) => line.length <= 6),
      );
    },
  );
  fc.assert(property, SEEDED);
});

test.run();
