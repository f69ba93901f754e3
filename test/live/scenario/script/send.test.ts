import assert from 'node:assert/strict';
import { ApiException } from '@kubernetes/client-node';
import { World } from '../../../../harness/judging/world/world.ts';
import { NOT_FOUND, send } from '../../../../harness/live/scenario/script/send.ts';
import { suite } from '../../../support/test.ts';

const test = suite('sending to the API');
const { signal } = new AbortController();
const refusal = (code: number) => new ApiException(code, 'refused', { message: 'it will not do' }, {});

test("knows the library's refusals, and does not repeat them", async () => {
  let tries = 0;
  const refused = (code: number) => () => (tries++, Promise.reject(refusal(code)));
  assert.equal(await send('get it', refused(NOT_FOUND), { signal, expected: [NOT_FOUND] }), NOT_FOUND);
  await assert.rejects(send('make it', refused(422), { signal }), /Could not make it: 422 it will not do/);
  assert.equal(tries, 2);
});

test("a refusal is told in its Status's own message, or else as it came", async () => {
  const refusedWith = (body: string) =>
    send('make it', () => Promise.reject(new ApiException(422, 'refused', body, {})), { signal });
  const status = '{"details": {"causes": [{"message":"a cause"}]}, "message": "must be \\u003e 0"}';
  await assert.rejects(refusedWith(status), /: 422 must be > 0$/);
  await assert.rejects(refusedWith('no such thing'), /: 422 no such thing$/);
});

test('repeats a request that did not get through', async () => {
  const failures = [
    Object.assign(new Error('reset'), { code: 'ECONNRESET' }),
    new DOMException('late', 'TimeoutError'),
  ];
  const request = async () => (failures.length > 0 ? Promise.reject(failures.shift()) : 'answer');
  assert.equal(await send('get it', request, { signal }), 'answer');
});

test('outlasts an API server that the history shows to be away, and no other failure', async () => {
  const world = new World('v1.34.3');
  const failingThrice = () => {
    let tries = 0;
    const request = async () => (++tries > 3 ? 'answer' : Promise.reject(new Error('connection refused')));
    return send('get it', request, { signal, world, retryForMs: 50 });
  };
  await assert.rejects(failingThrice(), /Could not get it: connection refused/);
  world.conditions.set('observer-blind', 'api', true, 0);
  assert.equal(await failingThrice(), 'answer');
});

test.run();
