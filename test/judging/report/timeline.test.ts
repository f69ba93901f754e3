import assert from 'node:assert/strict';
import type { Event } from '../../../harness/history/events.ts';
import { page } from '../../../harness/judging/report/html/page.ts';
import { gatherEvidence } from '../../../harness/judging/report/timeline/gather.ts';
import { writtenAt } from '../../../harness/judging/report/timeline/log-time.ts';
import { Series } from '../../../harness/judging/report/timeline/series.ts';
import type { Timeline } from '../../../harness/judging/report/timeline/types.ts';
import { HEADER, lifecycle, save } from '../../history/synthetic.ts';
import { suite } from '../../support/test.ts';
import {
  at,
  booted,
  doubleMount,
  doubleMountHistory,
  result,
  resultsOf,
  soakHistory,
  soakResult,
  violation,
} from './samples.ts';

const test = suite('timelines');
const WEEK_MS = 7 * 86_400_000;

async function timelineOf(folder: string, events: Event[], judged = doubleMount) {
  return (await gatherEvidence(await save(folder, events), [judged])).get(judged)!.timelines[0]!;
}

test('a scenario shows its own objects by node, and nobody else’s', async ({ folder }) => {
  const { rows, entries, marks } = await timelineOf(await folder(), doubleMountHistory());
  const staged = rows.filter(({ label }) => label === 'lun-0 on the node');
  assert.deepEqual(
    staged.map(({ node, spans }) => [node, spans[0]!.from, spans[0]!.to]),
    [
      ['kt-3f9a-worker', 2000, Infinity],
      ['kt-3f9a-worker2', 18_400, Infinity],
    ],
  );
  assert.deepEqual(
    new Set(rows.map(({ lane }) => lane)),
    new Set(['overlap', 'witness', 'fault', 'node', 'api', 'kernel', 'mount', 'attachment', 'call']),
  );
  assert.deepEqual(
    marks.map(({ t }) => t),
    [18_400],
  );
  assert.ok(entries.some(({ kind, text }) => kind === 'log' && text.includes('ours/writer-1')));
  assert.ok(
    !JSON.stringify([rows.map(({ label, spans }) => [label, spans.map(({ text }) => text)]), entries]).includes(
      'bystander',
    ),
  );
});

test('a census ends what it does not list', async ({ folder }) => {
  const census: Event = { t: 20_000, kind: 'census', node: 'kt-3f9a-worker', mounts: [], containers: [], holdings: [] };
  const { rows } = await timelineOf(await folder(), doubleMountHistory([census]));
  const ends = rows.filter(({ label }) => label === 'lun-0 on the node').map(({ spans }) => spans[0]!.to);
  assert.deepEqual(ends, [20_000, Infinity]);
});

const NODE = 'kt-3f9a-worker';
const spansOf = ({ rows }: Timeline, label: string) =>
  rows.filter((row) => row.label === label).flatMap(({ spans }) => spans.map(({ from, to, text }) => [from, to, text]));

test('two folders of one device are two volumes, even if mounted before the API tells of them', async ({ folder }) => {
  const events = ['ours', 'theirs'].flatMap((namespace, index): Event[] => {
    const [name, t] = [`pv-${namespace}`, 1000 + index];
    const backing = { node: NODE, device: '8:1', root: `/data/${namespace}` };
    const pod = { uid: namespace, namespace, name: 'app', node: NODE, phase: 'Running', grace: 1, claims: ['data'] };
    const volume = { uid: name, name, accessModes: ['ReadWriteOnce'], plugin: 'csi', claim: `${namespace}/data` };
    const mount = { kind: 'mount', ...backing, fs: 'ext4' } as const;
    const use = { kind: 'use', id: name, how: 'open', ...backing, pid: 7, command: 'dd' } as const;
    return [
      { t, ...mount, id: `${name}-global`, path: `/mnt/${namespace}` },
      { t: t + 10, kind: 'pod', pod: { ...pod, restartPolicy: 'Always', containers: [] } },
      { t: t + 20, kind: 'volume', volume },
      {
        t: t + 30,
        ...mount,
        id: name,
        path: `/var/lib/kubelet/pods/${namespace}/volumes/kubernetes.io~csi/${name}/mount`,
      },
      { t: t + 40, ...use },
      { t: t + 50, kind: 'ledger', ...backing, writers: ['a', 'b'] },
      { t: t + 60, ...use, gone: true },
    ];
  });
  const leases: Event[] = [
    { t: 0, kind: 'lease', run: 'r1', volumes: ['pv-ours'] },
    { t: 0, kind: 'lease', run: 'r2', volumes: ['pv-theirs'] },
  ];
  const timeline = await timelineOf(await folder(), doubleMountHistory([...leases, ...events]));
  assert.deepEqual(spansOf(timeline, 'pv-ours on the node'), [[1000, Infinity, 'mounted at /mnt/ours']]);
  assert.equal(spansOf(timeline, 'pv-ours in app')[0]![0], 1030);
  assert.deepEqual(spansOf(timeline, 'pv-ours used on the node'), [[1040, 1060, 'held open by pid 7 (dd)']]);
  assert.deepEqual(spansOf(timeline, 'pv-ours ledger'), [[1050, Infinity, '2 live writers']]);
  assert.ok(timeline.entries.some(({ text }) => text === 'pv-ours is no longer held open by pid 7 (dd)'));
  assert.ok(!timeline.rows.some(({ label }) => label.includes('pv-theirs')));
});

test('a node that is cut off or blind says so, and a power cut ends all that it had', async ({ folder }) => {
  const plugin = {
    kind: 'plugin',
    node: NODE,
    driver: 'ours.example',
    role: 'node',
    socket: '/s',
    recorded: true,
    pods: [],
  } as const;
  const timeline = await timelineOf(
    await folder(),
    doubleMountHistory([
      { t: 3000, kind: 'reachability', node: NODE, reachable: false },
      { t: 4000, kind: 'reachability', node: NODE, reachable: true },
      { t: 5000, kind: 'observer', node: NODE, source: 'audit', sees: false, reason: 'no log' },
      { t: 6000, kind: 'holding', node: NODE, what: 'netns', id: 'cni-1' },
      { t: 6000, kind: 'holding', node: NODE, what: 'rootfs', id: 'abc' },
      { t: 7000, ...plugin, serving: false },
      { t: 8000, ...plugin, serving: true },
      { t: 20_000, kind: 'power', node: NODE, on: false },
    ]),
  );
  assert.deepEqual(spansOf(timeline, 'ours.example node plugin'), [[7000, 8000, 'away']]);
  assert.deepEqual(spansOf(timeline, 'API server'), [[3000, 4000, 'cannot connect']]);
  assert.deepEqual(spansOf(timeline, 'audit observer'), [[5000, 20_000, 'blind: no log']]);
  assert.equal(spansOf(timeline, 'lun-0 on the node')[0]![1], 20_000);
  const listed = timeline.entries.map(({ text }) => text);
  for (const text of [
    'the node cannot connect to the API server',
    'the audit observer is blind, no log',
    'network namespace cni-1 exists',
    'root file system abc exists',
  ])
    assert.ok(listed.includes(text), text);
  assert.deepEqual(
    timeline.entries.filter(({ t }) => t === 20_000).map(({ kind }) => kind),
    ['power'],
  );
});

test('a violation found after the scenario ended is still on its timeline', async ({ folder }) => {
  const late = { ...doubleMount, violations: [violation({ at: at(38_000) })] };
  assert.ok((await timelineOf(await folder(), doubleMountHistory(), late)).to >= 38_000);
});

test('the same run id from another history gets nothing', async ({ folder }) => {
  const other = result({ startedAt: at(5000) });
  const found = await gatherEvidence(await save(await folder(), doubleMountHistory()), [other, doubleMount]);
  assert.deepEqual([...found.keys()], [doubleMount]);
});

test("another scenario's pods and faults on the same node are left out", async ({ folder }) => {
  const node = 'kt-3f9a-worker';
  const theirs: Event[] = [
    { t: 100, kind: 'lease', run: 'r1', nodes: [node] },
    { t: 100, kind: 'lease', run: 'next', namespaces: ['next'] },
    { t: 200, kind: 'fault', id: 'f', run: 'next', node, name: 'follower', stage: 'landed', detail: 'follower' },
    ...lifecycle({ name: 'follower', namespace: 'next', node, start: 1000, deleteAt: 9000 }),
  ];
  const found = await gatherEvidence(await save(await folder(), doubleMountHistory(theirs)), [doubleMount]);
  const labels = found.get(doubleMount)!.timelines[0]!.rows.map(({ label }) => label);
  assert.ok(labels.join().includes('writer'));
  assert.ok(!labels.join().includes('follower'));
});

test('a watch is drawn on through its wait for deadlines, and not into the next', async ({ folder }) => {
  const begin = { kind: 'begin', scenario: 'watch', attempt: 1, again: ['watch'], catchAll: true };
  const events = [
    { ...begin, t: 0, run: 'r1' },
    { ...begin, t: 500, run: 'mark', partOf: 'r1' },
    { t: 1000, kind: 'end', run: 'mark', outcome: 'completed' },
    { t: 1000, kind: 'end', run: 'r1', outcome: 'completed' },
    { t: 9000, kind: 'tick', load: 0 },
    { ...begin, t: 60_000, run: 'r2' },
  ] as Event[];
  const watch = result({ scenario: 'watch', seconds: 1 });
  const mark = { ...watch, run: 'mark', startedAt: at(500) };
  const found = await gatherEvidence(await save(await folder(), events), [watch, mark]);
  for (const each of [watch, mark]) assert.equal(found.get(each)!.timelines[0]!.to, 10_000);
});

test('the cluster result is drawn around its violation', async ({ folder }) => {
  const cluster = result({
    scenario: 'cluster',
    run: 'cluster',
    violations: [violation({ objects: ['pod/theirs/bystander'] })],
  });
  const { rows } = await timelineOf(await folder(), [booted, ...doubleMountHistory()], cluster);
  assert.ok(rows.some(({ label }) => label === 'bystander'));
});

test('a week-long soak keeps windows around its violations, with trends and percentiles', async ({ folder }) => {
  const [pods, everyMs] = [400, WEEK_MS / 400];
  const soak = soakResult(pods, everyMs, [19, 309]);
  const { timelines, trends } = (
    await gatherEvidence(await save(await folder(), soakHistory(pods, everyMs)), [soak])
  ).get(soak)!;
  assert.deepEqual(
    timelines.map(({ rows }) => rows.filter(({ lane }) => lane === 'api').map(({ label }) => label)),
    [['pod-19'], ['pod-309']],
  );
  assert.equal(trends!.deletions.count, pods);
  assert.deepEqual(
    trends!.deletions.percentiles.map(({ seconds }) => Math.round(seconds)),
    [2, 2, 9, 9],
  );
  const mounts = trends!.charts.find(({ topic }) => topic === 'load')!.lines.find(({ name }) => name === 'mount')!;
  assert.deepEqual(new Set(mounts.points.map(({ peak }) => peak)), new Set([1]));
});

test('a soak that is resumed on another cluster keeps its later faults', async ({ folder }) => {
  const fault = (t: number, name: string, stage: 'begun' | 'landed'): Event => ({
    t,
    kind: 'fault',
    id: `${t}`,
    name,
    stage,
    detail: '',
  });
  const events: Event[] = [
    { t: 0, kind: 'begin', run: 'r1', scenario: 'soak', attempt: 1, again: [], catchAll: true },
    fault(1000, 'cordon', 'begun'),
    { t: 2000, kind: 'end', run: 'r1', outcome: 'failed' },
    { ...booted, t: 9000 },
    { t: 9000, kind: 'resume', run: 'r1' },
    fault(10_000, 'partition', 'landed'),
    fault(11_000, 'restore', 'landed'),
  ];
  const soak = result({ scenario: 'soak' });
  const { faults } = (await gatherEvidence(await save(await folder(), events), [soak])).get(soak)!;
  assert.deepEqual(
    faults!.listed.map(({ name, landed }) => `${name} ${landed}`),
    ['cordon false', 'partition true'],
  );
});

test('a volume is shaded on two nodes only if it may not be, and for longer than observers lag', async ({ folder }) => {
  const overlaps = async (events: Event[]) => spansOf(await timelineOf(await folder(), events), 'lun-0');
  const releasedAt = (t: number) =>
    doubleMountHistory([{ t, kind: 'mount', node: NODE, id: '900', path: '/', device: '7:0', fs: 'ext4', gone: true }]);
  assert.deepEqual(await overlaps(releasedAt(18_901)), [[18_400, 18_901, 'on worker and worker2 at once']]);
  assert.deepEqual(await overlaps(releasedAt(18_900)), []);
  assert.deepEqual(
    await overlaps(JSON.parse(JSON.stringify(doubleMountHistory()).replace('ReadWriteOnce', 'ReadWriteMany'))),
    [],
  );
});

test('a log line is dated by its age or else by its own time, if that can be right', () => {
  const dated = (line: string, ageMs?: number) =>
    writtenAt({ t: 100, kind: 'log', node: NODE, unit: 'kubelet', line, ageMs }, Date.parse(HEADER.startedAt));
  assert.equal(dated('I0101 00:00:00.050000 1 a.go:1] x', 70), 30);
  assert.equal(dated('I0101 00:00:00.050000 1 a.go:1] x'), 50);
  assert.equal(dated('E1231 23:59:59.750000 1 a.go:1] x'), -250);
  assert.equal(dated('time="2026-01-01T00:00:00.025000000Z" level=error'), 25);
  for (const line of ['I0101 00:00:00.200000 1 a.go:1] x', 'I1231 23:00:00.000000 1 a.go:1] x', 'Stopping kubelet'])
    assert.equal(dated(line), 100);
});

test('a pass among a hundred results keeps all its bars, and one too large says which rows lost some', async ({
  folder,
}) => {
  const calls = (count: number) =>
    Array.from({ length: count }, (_, index): Event => {
      return {
        t: 100 + index,
        kind: 'call',
        node: NODE,
        api: 'csi',
        id: `${index}`,
        method: 'M',
        stage: 'end',
        volume: 'lun-0',
      };
    });
  const results = Array.from({ length: 100 }, (_, index) => result({ run: `r${index + 1}` }));
  const drawn = async (count: number) =>
    (await gatherEvidence(await save(await folder(), doubleMountHistory(calls(count))), results)).get(results[0]!)!
      .timelines[0]!;
  assert.deepEqual((await drawn(1000)).omitted, { spans: 0, entries: 0 });
  const { rows, omitted } = await drawn(5000);
  assert.ok(omitted.spans > 0 && rows.find(({ label }) => label === 'lun-0 CSI')!.incomplete);
  assert.deepEqual(
    rows.filter(({ lane }) => lane === 'fault').map(({ incomplete }) => incomplete),
    [false, false],
  );
});

test('downsampling keeps a lone peak', () => {
  const series = new Series();
  for (let ms = 0; ms < WEEK_MS; ms += 10_000) series.add(ms, ms === 1_230_000 ? 99 : 1);
  assert.ok(series.points().length <= 300);
  assert.equal(series.points().filter(({ floor, peak }) => floor === 1 && peak === 99).length, 1);
});

test('a flood of logs around many violations fits the page, and the nearest lines are kept', async ({ folder }) => {
  const soak = soakResult(
    30,
    15_000,
    Array.from({ length: 30 }, (_, index) => index),
  );
  const flood = Array.from({ length: 9000 }, (_, index): Event => {
    return { t: index * 50, kind: 'log', node: 'kt-3f9a-worker', unit: 'kubelet', line: '"'.repeat(600) };
  });
  const events = [...soakHistory(30, 15_000), ...flood].sort((a, b) => a.t - b.t);
  const found = await gatherEvidence(await save(await folder(), events), [soak]);
  const { entries, marks, omitted } = found.get(soak)!.timelines[3]!;
  assert.ok(omitted.entries > 0);
  assert.ok(entries.some(({ t, text }) => t === marks[0]!.t && text.includes('"""')));
  assert.ok(Buffer.byteLength(page(resultsOf(soak), [], found, { strict: false })) < 6_500_000);
});

test.run();
