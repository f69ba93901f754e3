import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as turn } from 'node:timers/promises';
import { segmentName, type SegmentHeader } from '../../../harness/agent/spool-format.ts';
import type { Event, NodeReport } from '../../../harness/history/events.ts';
import { Merge } from '../../../harness/live/observe/merge.ts';
import { NodeFeed } from '../../../harness/live/observe/node-feed.ts';
import { suite } from '../../support/test.ts';

const test = suite('node feed');
const CENSUS: NodeReport = { kind: 'census', mounts: [], containers: [], holdings: [] };
const LOG: NodeReport = { kind: 'log', unit: 'kubelet', line: '' };

/** A node whose spool, clock and power the test sets by hand. It has reported two things before time 0. */
function rig(exchange: string) {
  const spool = join(exchange, 'spool');
  mkdirSync(spool);
  const node = { t: 0, seq: 0, running: true, censuses: 0, index: 0, file: '' };
  const write = (line: object) =>
    appendFileSync(node.file, `${JSON.stringify({ seq: node.seq, at: node.t, ...line })}\n`);
  const report = (event: NodeReport) => write({ seq: ++node.seq, report: event });
  const begin = (cause: SegmentHeader['cause'], header = {}) => {
    node.file = join(spool, segmentName(++node.index, node.seq));
    write({ header: { cause, bootId: 'this', wallOffset: 0, ...header } });
  };
  const events: Event[] = [];
  const merge = new Merge((event) => events.push(event));
  const census = async () => {
    if (!node.running) throw new Error('refused');
    node.censuses++;
    report(CENSUS);
    return { seq: node.seq };
  };
  const clock = { now: () => node.t, origin: 0, bootId: 'this', startedAt: new Date(0).toISOString() };
  const isRunning = async () => node.running;
  const feed = new NodeFeed(
    { node: { name: 'n', exchange, isRunning }, agent: { census }, clock, lane: merge.lane() },
    0,
  );
  async function at(t: number) {
    node.t = t;
    feed.poll();
    await turn();
    feed.poll();
    merge.release(Math.min(t, feed.watermark));
  }
  const story = () =>
    events.map((event) => {
      if (event.kind === 'gap') return `${event.t} ${event.open ? 'blind' : 'sees'} since ${event.since}`;
      return `${event.t} ${event.kind === 'power' ? (event.on ? 'on' : 'off') : event.kind}`;
    });
  begin('boot');
  report(LOG);
  report(LOG);
  return { node, spool, feed, write, report, begin, at, story };
}

async function started(exchange: string) {
  const made = rig(exchange);
  await made.feed.startAfresh();
  await made.at(0);
  return made;
}

test('starts from a census, and waits for a slow agent without a gap', async ({ folder }) => {
  const { feed, report, at, story } = await started(await folder());
  await at(9000);
  assert.equal(feed.watermark, 0);
  report(LOG);
  await at(9100);
  assert.deepEqual(story(), ['0 census', '9000 log']);
});

test('a silent agent is a gap that stalls nothing, and ends with the next census', async ({ folder }) => {
  const { feed, write, at, story } = await started(await folder());
  await at(10_000);
  assert.equal(feed.watermark, Infinity);
  write({});
  await at(11_000);
  assert.deepEqual(story(), ['0 census', '0 blind since 0', '11000 census', '11000 sees since 0']);
});

test('a silence that ended before anyone looked is a gap too', async ({ folder }) => {
  const { node, write, at, story } = await started(await folder());
  node.t = 30_000;
  write({});
  await at(30_000);
  assert.deepEqual(story(), ['0 census', '0 blind since 0', '30000 census', '30000 sees since 0']);
});

test('a node that is off is no gap, and is on before its next report', async ({ folder }) => {
  const { node, begin, report, at, story } = await started(await folder());
  node.running = false;
  await at(1200);
  await at(60_000);
  begin('boot');
  report(CENSUS);
  await at(60_100);
  assert.deepEqual(story(), ['0 census', '1200 off', '60000 on', '60000 census']);
});

test('a node that boots without its agent is on and blind', async ({ folder }) => {
  const { node, at, story } = await started(await folder());
  node.running = false;
  await at(1200);
  node.running = true;
  await at(7000);
  await at(17_000);
  assert.deepEqual(story(), ['0 census', '1200 off', '7000 on', '7000 blind since 7000']);
});

test('a restart of the agent is a gap, even after a torn line', async ({ folder }) => {
  const { node, begin, report, at, story } = await started(await folder());
  appendFileSync(node.file, '{"seq":');
  node.t = 700;
  begin('restart');
  report(CENSUS);
  await at(800);
  assert.deepEqual(story(), ['0 census', '0 blind since 0', '700 census', '700 sees since 0']);
});

test('a hole in the numbers is a gap', async ({ folder }) => {
  const { node, report, at, story } = await started(await folder());
  node.seq += 5;
  report(LOG);
  await at(900);
  assert.deepEqual(story(), ['0 census', '0 blind since 0', '0 log', '900 census', '900 sees since 0']);
});

test('a node that is off from the start is recorded so', async ({ folder }) => {
  const { node, feed, at, story } = rig(await folder());
  node.running = false;
  await feed.startAfresh();
  await at(100);
  assert.deepEqual(story(), ['0 off']);
});

test('resumes after the last number, through a reboot of the node in another boot of the host', async ({ folder }) => {
  const { node, feed, begin, report, at, story } = rig(await folder());
  node.t = 10;
  begin('boot', { bootId: 'other', wallOffset: 5000 });
  report(CENSUS);
  feed.resumeAfter(1);
  await at(5100);
  assert.deepEqual(story().slice(0, 4), ['0 log', '1000 off', '5010 on', '5010 census']);
});

test('deletes a segment only at the second flush after its delivery', async ({ folder }) => {
  const { spool, feed, begin, at } = await started(await folder());
  begin('rotation');
  await at(100);
  feed.durable();
  assert.equal(readdirSync(spool).length, 2);
  feed.durable();
  assert.deepEqual(readdirSync(spool), [segmentName(2, 3)]);
});

test.run();
