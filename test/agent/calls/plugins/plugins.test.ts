// The driver, its registrar and its callers are all grpc-js.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import * as grpc from '@grpc/grpc-js';
import { sidecarOf } from '../../../../harness/agent/calls/plugins/sidecar.ts';
import { suite } from '../../../support/test.ts';
import { startAgent, until } from '../support/agent.ts';
import { type Defer, dial, type Message, serve, service } from '../support/peer.ts';
import { startProxied, unary } from '../support/runtime.ts';

const test = suite("another's CSI driver, in the agent");
const [IDENTITY, NODE, CONTROLLER] = ['Identity', 'Node', 'Controller'].map((name) => service(`csi.v1.${name}`));
const DRIVER = 'other.example';
const ATTACHER = { pod: 'u-controller', name: 'csi-attacher', ofController: true, pids: (): number[] => [] };

async function setUp(context: { defer: Defer; folder: () => Promise<string> }) {
  const { defer } = context;
  const { root, agent, kubelet } = await startProxied(context);
  // As long as a path in an emptyDir, so that only the short link to it can be listened on or dialled.
  const folder = join(root, 'e'.repeat(110));
  mkdirSync(folder);
  symlinkSync(folder, join(root, 'csi'));
  const [onNode, socket] = [join(folder, 'csi.sock'), join(root, 'csi/csi.sock')];
  const reached: string[] = [];
  const noting = (method: string) => unary((request) => (reached.push(`${method} ${String(request.volume_id)}`), {}));

  const startDriver = async (handlers: grpc.UntypedServiceImplementation = {}) => {
    rmSync(socket, { force: true });
    const server = await serve(socket, [IDENTITY!, NODE!, CONTROLLER!], {
      GetPluginInfo: unary(() => ({ name: DRIVER })),
      NodeGetInfo: unary(() => ({ node_id: 'i-1' })),
      NodeGetCapabilities: unary(() => ({ capabilities: [{ rpc: { type: 2 } }, { rpc: { type: 1 } }] })),
      ControllerGetCapabilities: unary(() => ({ capabilities: [{ rpc: { type: 1 } }] })),
      CreateVolume: unary(() => ({ volume: { volume_id: 'h' } })),
      NodeStageVolume: noting('stage'),
      NodeUnstageVolume: noting('unstage'),
      ControllerPublishVolume: noting('attach'),
      ...handlers,
    });
    defer(() => server.forceShutdown());
    return server;
  };
  const register = async () => {
    const server = await serve(
      join(root, 'plugins_registry/other-reg.sock'),
      [service('pluginregistration.Registration')],
      {
        GetInfo: unary(() => ({ type: 'CSIPlugin', name: DRIVER, endpoint: onNode })),
      },
    );
    defer(() => server.forceShutdown());
    return server;
  };
  /** As the kubelet does, on a connection of its own. */
  const call = (method: string, request: Message = {}) =>
    dial(defer, socket, method.startsWith('Node') ? NODE! : CONTROLLER!).call(method, { volume_id: 'h', ...request });
  const reports = (expected: Message, { plugins } = agent) =>
    until(() => Object.entries(expected).every(([key, value]) => Reflect.get(plugins.at(-1) ?? {}, key) === value));
  return { root, agent, kubelet, folder, onNode, socket, reached, startDriver, register, call, reports };
}

async function proxied(context: Parameters<typeof setUp>[0], handlers?: grpc.UntypedServiceImplementation) {
  const parts = await setUp(context);
  await parts.agent.proxyDrivers({});
  const driver = await parts.startDriver(handlers);
  await parts.register();
  await parts.reports({ driver: DRIVER, role: 'node', serving: true, recorded: true, nodeId: 'i-1', stages: true });
  return { ...parts, driver };
}

const connecting = (socket: string) =>
  new Promise((resolve) => {
    const connection = connect(socket, () => resolve(void connection.destroy()));
    connection.on('error', (error: NodeJS.ErrnoException) => resolve(error.code));
  });

test('until it is asked to, it only says whether the driver is there', async (context) => {
  const { agent, folder, startDriver, register, call, reports } = await setUp(context);
  const driver = await startDriver();
  const registrar = await register();
  await reports({ driver: DRIVER, serving: true, recorded: false, nodeId: undefined });
  assert.equal((await call('NodeStageVolume')).code, 'OK');
  assert.deepEqual([agent.events, readdirSync(folder)], [[], ['csi.sock']]);
  driver.forceShutdown();
  await reports({ serving: false });
  await startDriver();
  await reports({ serving: true });
  registrar.forceShutdown();
  await reports({ serving: false });
});

test("calls are recorded with the driver's own answer and the path's state, and rules catch them", async (context) => {
  const { root, agent, call, reached } = await proxied(context, {
    NodeStageVolume: unary(({ staging_target_path }) => (agent.mounts.push(String(staging_target_path)), {})),
  });
  const request = { staging_target_path: join(root, 'staging') };
  mkdirSync(request.staging_target_path);
  const action = { do: 'answer', code: 'Internal' } as const;
  const rule = { methods: ['NodeStageVolume', 'NodeUnstageVolume'], volume: 'pv', action, times: 1 };
  await agent.arm({ ...rule, id: 'other', handle: 'g', when: 'before' });
  await agent.arm({ ...rule, id: 'late', handle: 'h', when: 'after' });
  assert.equal((await call('NodeStageVolume', request)).code, 'INTERNAL');
  await agent.arm({ ...rule, id: 'early', handle: 'h', when: 'before' });
  assert.equal((await call('NodeUnstageVolume', request)).code, 'INTERNAL');
  assert.deepEqual(reached, []);
  const ends = (method: string) =>
    agent.recorded(method, 'driver', 'handle', 'volume', 'code', 'effect', 'answered', 'before', 'after').at(-1);
  assert.equal(ends('NodeStageVolume'), `${DRIVER} h - Internal true OK empty 1`);
  assert.equal(ends('NodeUnstageVolume'), `${DRIVER} h - Internal false - - -`);

  await agent.arm({ ...rule, id: 'hold', handle: 'h', when: 'before', action: { do: 'hold' } });
  const held = call('NodeUnstageVolume', request);
  await until(() => agent.events.at(-1)?.rule === 'hold');
  await agent.arm({
    ...rule,
    id: 'lie',
    handle: 'h',
    when: 'before',
    action: { do: 'rewrite', field: [1], value: 'x' },
  });
  await call('NodeUnstageVolume', request);
  assert.equal(ends('NodeUnstageVolume'), `${DRIVER} h - OK true - - -`);
  await agent.disarm({});
  assert.deepEqual([(await held).code, reached], ['OK', ['unstage x', 'unstage h']]);
});

test('secrets are concealed before an error can quote them, and a busy mount is told', async (context) => {
  const failing: grpc.handleUnaryCall<Message, Message> = (_, done) =>
    done({ code: grpc.status.INTERNAL, details: 'Device or resource busy' });
  const { agent, call } = await proxied(context, { NodeStageVolume: failing, NodeUnstageVolume: failing });
  agent.mounts.push('/staging');
  const volume_capability = { mount: { mount_flags: ['vers=3.0', 'user=me,password=open-sesame'] } };
  await call('NodeStageVolume', { staging_target_path: '/staging', secrets: { key: 'hunter22' }, volume_capability });
  assert.deepEqual([agent.concealed, agent.busy], [['hunter22', 'open-sesame'], []]);
  assert.doesNotMatch(JSON.stringify(agent.events), /hunter22|sesame/);
  await call('NodeUnstageVolume', { staging_target_path: '/staging' });
  assert.deepEqual(agent.busy, ['/staging']);
});

test('a driver that ends leaves no socket, and the name is taken again when it is back', async (context) => {
  const { agent, folder, socket, driver, startDriver, call, reports } = await proxied(context);
  const sidecar = connect(socket).resume();
  await once(sidecar, 'connect');
  driver.forceShutdown();
  await Promise.all([once(sidecar, 'close'), reports({ serving: false, recorded: false })]);
  assert.deepEqual([await connecting(socket), readdirSync(folder)], ['ENOENT', []]);
  await startDriver();
  await reports({ serving: true, recorded: true });
  await call('NodeStageVolume');
  assert.deepEqual(agent.recorded('NodeStageVolume', 'stage'), ['begin', 'end']);
});

test('a killed driver leaves its own socket, which refuses, and its mode is kept meanwhile', async (context) => {
  const { agent, folder, socket, register, reports } = await setUp(context);
  const script = `require('http2').createServer().listen(${JSON.stringify(socket)})`;
  const driver = spawn(process.execPath, ['-e', script]);
  context.defer(() => driver.kill('SIGKILL'));
  await until(() => existsSync(socket));
  chmodSync(socket, 0o662);
  const { ino } = statSync(socket);
  await register();
  await agent.proxyDrivers({});
  await reports({ recorded: true });
  assert.deepEqual([statSync(socket).mode & 0o777, statSync(socket).ino === ino], [0o662, false]);
  driver.kill('SIGKILL');
  await reports({ serving: false });
  assert.deepEqual(
    [await connecting(socket), statSync(socket).ino, readdirSync(folder)],
    ['ECONNREFUSED', ino, ['csi.sock']],
  );
});

test('a driver that shuts down gently still answers the call that it has', async (context) => {
  let finish: (() => void) | undefined;
  const slow: grpc.handleUnaryCall<Message, Message> = (_, done) => (finish = () => done(null, {}));
  const { driver, call, reports } = await proxied(context, { NodeStageVolume: slow });
  const staged = call('NodeStageVolume');
  await until(() => finish);
  driver.tryShutdown(() => {});
  await reports({ serving: false });
  await new Promise((resolve) => setTimeout(resolve, 200));
  finish!();
  assert.equal((await staged).code, 'OK');
});

test('an agent that ends gives the name back, and the next takes over from one that was killed', async (context) => {
  const { root, agent, folder, socket, call, reports } = await proxied(context);
  void agent.releasePlugins();
  assert.deepEqual(readdirSync(folder), ['csi.sock']);
  await agent.close();
  assert.equal((await call('NodeStageVolume')).code, 'OK');

  renameSync(socket, join(folder, '.csi.sock.driver'));
  const dead = createServer().listen(join(root, 'dead.sock'));
  linkSync(join(root, 'dead.sock'), socket);
  dead.close();
  assert.equal(await connecting(socket), 'ECONNREFUSED');
  const next = await startAgent(context.defer, root);
  await reports({ serving: true, recorded: true }, next);
  assert.equal((await call('NodeStageVolume')).code, 'OK');
  assert.deepEqual(next.recorded('NodeStageVolume', 'code'), ['-', 'OK']);
});

test("a controller's name is taken before its sidecar is made, and a rule can be for one node", async (context) => {
  const { agent, kubelet, folder, onNode, startDriver, call, reached, reports } = await setUp(context);
  await agent.proxyDrivers({});
  await startDriver();
  const config = { args: ['--csi-address=/csi/csi.sock'], mounts: [{ container_path: '/csi', host_path: folder }] };
  await kubelet.call('CreateContainer', { config, sandbox_config: { metadata: { name: 'controller' } } });
  assert.deepEqual(readdirSync(folder), ['.csi.sock.driver', 'csi.sock']);
  agent.sidecars.push({ ...ATTACHER, socket: onNode });
  await reports({ driver: DRIVER, role: 'controller', serving: true, recorded: true, attaches: false });

  const action = { do: 'answer', code: 'Unavailable' } as const;
  await agent.arm({ id: 'r', methods: ['ControllerPublishVolume'], nodeId: 'i-2', when: 'before', action });
  for (const node_id of ['i-1', 'i-2']) await call('ControllerPublishVolume', { node_id });
  assert.deepEqual(reached, ['attach h']);
  assert.equal(agent.recorded('ControllerPublishVolume', 'nodeId', 'code').at(-1), 'i-2 Unavailable');
  await call('CreateVolume', { name: 'pvc-1' });
  assert.deepEqual(agent.recorded('CreateVolume', 'requested', 'handle'), ['pvc-1 -', 'pvc-1 h']);
  agent.sidecars.pop();
  await reports({ serving: false, recorded: true });
});

test('calls do not count as recorded while a sidecar has a connection from before the takeover', async (context) => {
  const { agent, onNode, socket, startDriver, reports } = await setUp(context);
  await startDriver();
  const script = `require('net').connect(${JSON.stringify(socket)}, () => console.log('connected'))`;
  const sidecar = spawn(process.execPath, ['-e', script]);
  context.defer(() => sidecar.kill());
  await once(sidecar.stdout, 'data');
  agent.sidecars.push({ ...ATTACHER, socket: onNode, pids: () => [sidecar.pid!] });
  await agent.proxyDrivers({});
  await reports({ serving: true, recorded: false, attaches: false });
  sidecar.kill();
  await reports({ serving: true, recorded: true });
});

test("a sidecar's socket is read from its flag, however that is spelt", () => {
  const mounts = [
    { inside: '/csi/', onNode: '/outer' },
    { inside: '/csi/inner', onNode: '/inner' },
    { inside: '/run/csi', onNode: '/default' },
    { inside: '/file.sock', onNode: '/file' },
  ];
  const of = (name: string, ...args: string[]) => {
    const sidecar = sidecarOf({ name, args, mounts, env: new Map([['ADDRESS', 'unix:///csi/a.sock']]) });
    return sidecar && `${sidecar.socket} ${sidecar.ofController}`;
  };
  assert.equal(of('registrar', '--v=5', '--csi-address=/csi/a.sock'), '/outer/a.sock false');
  assert.equal(of('one', '/csi-attacher', '-csi-address', 'unix:///csi/inner/a.sock'), '/inner/a.sock true');
  assert.equal(of('provisioner', 'sh', '-c', 'exec run --csi-address="${ADDRESS}"'), '/outer/a.sock true');
  assert.equal(of('csi-attacher'), '/default/socket true');
  for (const args of [[], ['--csi-address=/elsewhere/a.sock'], ['--csi-address=/file.sock'], ['--csi-address=host:1']])
    assert.equal(of('web', ...args), undefined);
});

test.run();
