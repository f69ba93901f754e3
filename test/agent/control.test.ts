import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import fc from 'fast-check';
import { Rules } from '../../harness/agent/calls/rules.ts';
import { serveControl } from '../../harness/agent/control.ts';
import { runProgram } from '../../harness/agent/run.ts';
import { suite } from '../support/test.ts';
import type { Defer } from './calls/support/peer.ts';
import { damagedBytes, damagedJson } from './damage.ts';

const test = suite('control socket');
const pod = { namespace: 'ns', name: 'a' };
const RULE = {
  id: 'f',
  methods: ['StopContainer'],
  pod,
  when: 'after',
  action: { do: 'rewrite', field: [1], value: 1 },
};

async function start({ defer, folder }: { defer: Defer; folder: () => Promise<string> }) {
  const socketPath = join(await folder(), 'agent.sock');
  const rules = new Rules();
  const server = await serveControl(socketPath, {
    // Whatever the damage has made of its name, the program is one that does not exist.
    run: (asked) => runProgram({ ...asked, argv: ['/no/such/program'] }),
    arm: (rule) => rules.arm(rule),
    census: () => ({ seq: 7 }),
    conceal() {},
    presentDisk() {},
    withdrawDisk() {},
    armCni() {},
    disarm() {},
    setDriver() {},
  });
  defer(() => server.close());
  async function post(name: string, body: string) {
    const sent = request({ socketPath, path: `/${name}`, method: 'POST', agent: false }).end(body);
    // Node may still write nothing to a socket that has answered and closed.
    sent.on('error', () => {});
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return (await json(response)) as { result?: unknown; error?: string };
  }
  return { socketPath, post };
}

test('a bad request is told what is wrong with it', async (context) => {
  const { post } = await start(context);
  const why = async (name: string, body: unknown) => (await post(name, JSON.stringify(body))).error ?? '';
  assert.match(await why('constructor', {}), /no call POST \/constructor/);
  assert.match(await why('run', { argv: ['true'], input: 1 }), /input: .*expected string, received number/);
  assert.match(await why('arm', { ...RULE, action: { do: 'answer', code: 'Gone' } }), /action.code: .*"NotFound"/);
  assert.match(await why('arm', { ...RULE, action: { ...RULE.action, field: Array(33).fill(1) } }), /at most 32/);
  assert.match(await why('armCni', { id: 'f', command: 'ADD' }), /pod: /);
  assert.match(await why('disarm', { id: 'x'.repeat(16 << 20) }), /over 16777216/);
  assert.match((await post('census', '{')).error ?? '', /not JSON/);
  assert.match((await post('census', '['.repeat(100_000) + ']'.repeat(100_000))).error ?? '', /the body: /);
});

test('a damaged request is carried out or refused with a reason', async (context) => {
  const { post } = await start(context);
  const requests = { arm: RULE, run: { argv: ['x'], input: '', timeoutMs: 1000 } };
  for (const [name, body] of Object.entries(requests)) {
    for (const damaged of fc.sample(damagedJson(JSON.stringify(body)), { seed: 1, numRuns: 150 })) {
      const { error } = await post(name, damaged);
      if (error !== undefined) assert.match(error, /^(Bad request: |Cannot arm rule )/);
    }
  }
});

test('damaged HTTP costs only its own connection', async (context) => {
  const { socketPath, post } = await start(context);
  const good = Buffer.from('POST /census HTTP/1.1\r\nHost: x\r\nContent-Length: 2\r\n\r\n{}');
  for (const bytes of fc.sample(damagedBytes(good), { seed: 1, numRuns: 100 })) {
    const socket = connect(socketPath).on('error', () => {});
    await new Promise((resolve) => socket.resume().end(bytes).on('close', resolve));
  }
  assert.deepEqual(await post('census', '{}'), { result: { seq: 7 } });
});

test.run();
