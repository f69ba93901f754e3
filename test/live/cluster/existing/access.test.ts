import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import { connect as connectSocket, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { parseAllDocuments, stringify } from 'yaml';
import { readContext } from '../../../../harness/input/kubeconfig.ts';
import { connect } from '../../../../harness/live/cluster/api.ts';
import { accessTo } from '../../../../harness/live/cluster/existing/access.ts';
import { cleanExisting } from '../../../../harness/live/cluster/existing/clean.ts';
import { startHeartbeat } from '../../../../harness/live/cluster/existing/heartbeat.ts';
import { daemonSetOf, priorityClassOf } from '../../../../harness/live/cluster/existing/objects.ts';
import { parseNodeSelector } from '../../../../harness/live/cluster/existing/node-selector.ts';
import { rightsFor, type Right } from '../../../../harness/live/cluster/existing/permissions.ts';
import { proxyFromEnvironment } from '../../../../harness/live/cluster/existing/proxy.ts';
import { read } from '../../../../harness/live/cluster/existing/requests.ts';
import { existingProvider } from '../../../../harness/live/cluster/existing/start.ts';
import { suite } from '../../../support/test.ts';

const test = suite('the way to a cluster that exists');
type Defer = (cleanUp: () => unknown) => void;

const kubeconfigOf = (cluster: object, user: object = {}) => ({
  'current-context': 'staging',
  contexts: [
    { name: 'staging', context: { cluster: 'c', user: 'u' } },
    { name: 'other', context: { cluster: 'unfinished' } },
  ],
  clusters: [{ name: 'c', cluster }, { name: 'unfinished' }],
  users: [{ name: 'u', user }],
});

async function saved(folder: string, text: string | Buffer): Promise<string> {
  await writeFile(join(folder, 'config'), text);
  return join(folder, 'config');
}

async function serve(defer: Defer, answer: (request: IncomingMessage) => Promise<[number, object]> | [number, object]) {
  const server = createServer((request, response) => {
    void Promise.resolve(answer(request)).then(([code, body]) => response.writeHead(code).end(JSON.stringify(body)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function apiOf(defer: Defer, folder: string, cluster: object, user?: object) {
  const api = await connect(await accessTo(readContext(await saved(folder, stringify(kubeconfigOf(cluster, user))))));
  defer(api.close);
  return api;
}

test('a kubeconfig reads the same however it was saved', async ({ folder }) => {
  const home = await folder();
  const config = kubeconfigOf(
    { server: 'https://127.0.0.1:6443/', 'insecure-skip-tls-verify': true },
    { token: '0123' },
  );
  const yaml = stringify(config).replace('"0123"', '0123');
  const forms = [
    yaml,
    JSON.stringify(config),
    `\ufeff---\n${yaml.replaceAll('\n', '\r\n')}`,
    Buffer.from(`\ufeff${yaml}`, 'utf16le'),
  ];
  for (const form of forms) {
    const { name, cluster, user } = readContext(await saved(home, form));
    assert.deepEqual(
      [name, cluster.server, cluster.skipTLSVerify, user.token],
      ['staging', 'https://127.0.0.1:6443', true, '0123'],
    );
  }
});

test('what is wrong with a kubeconfig is named, and no credential is quoted', async ({ folder }) => {
  const home = await folder();
  const refusal = async (text: string, context?: string) => {
    const file = await saved(home, text);
    return () => readContext(file, context);
  };
  const config = kubeconfigOf({ server: 'https://127.0.0.1' });
  assert.throws(await refusal(stringify(config), 'prod'), /no context "prod". It has staging, other/);
  assert.throws(await refusal(stringify(config), 'other'), /config:\d+: clusters.1.cluster.server/);
  assert.throws(await refusal(stringify({ ...config, 'current-context': '' })), /give --context/);
  assert.throws(
    await refusal(stringify(kubeconfigOf({ server: 'x', 'certificate-authority': 'ca' }))),
    /cannot read ca/,
  );
  assert.throws(await refusal('users: []\ntoken: hunter2: x\n'), /config:2: not YAML or JSON$/);
  assert.throws(await refusal(''), /is not a kubeconfig/);
});

test('a plugin beside the kubeconfig runs once for many requests, and again when its token is refused', async ({
  defer,
  folder,
}) => {
  const home = await folder();
  await mkdir(join(home, 'bin'));
  const plugin = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >>"$LOG"\necho "{\\"status\\":{\\"token\\":\\"$1$(wc -l <"$LOG")\\"}}"\n`;
  await writeFile(join(home, 'bin/login'), plugin, { mode: 0o755 });
  const env = [{ name: 'LOG', value: join(home, 'log') }];
  const exec = { command: './bin/login', args: ['t'], env, apiVersion: 'v1', provideClusterInfo: true };
  let valid = 'Bearer t1';
  const { url } = await serve(defer, ({ headers }) => [headers.authorization === valid ? 200 : 401, {}]);
  const api = await apiOf(defer, home, { server: url }, { exec });
  const askOften = () => Promise.all([1, 2, 3].map(() => read(api, 'ask', '/version')));
  await askOften();
  valid = 'Bearer t2';
  await askOften();
  const runs = (await readFile(join(home, 'log'), 'utf8')).trim().split('\n');
  assert.equal(runs.length, 2);
  assert.ok(runs[0]!.includes(`"server":"${url}"`));
});

test('a token that is about to expire is replaced before it is refused', async ({ defer, folder }) => {
  const status = `{"token":"'$$'","expirationTimestamp":"${new Date(Date.now() + 5000).toISOString()}"}`;
  const exec = { command: 'sh', args: ['-c', `echo '{"status":${status}}'`], apiVersion: 'v1' };
  const { url } = await serve(defer, ({ headers }) => [200, { as: headers.authorization }]);
  const api = await apiOf(defer, await folder(), { server: url }, { exec });
  const first = await read(api, 'ask', '/');
  await new Promise((resolve) => setTimeout(resolve, 1050));
  assert.notDeepEqual(await read(api, 'ask', '/'), first);
});

test('a missing plugin is named with its hint', async ({ defer, folder }) => {
  const exec = { command: 'no-such-login', apiVersion: 'v1', installHint: 'Install it' };
  const api = await apiOf(defer, await folder(), { server: (await serve(defer, () => [200, {}])).url }, { exec });
  await assert.rejects(read(api, 'ask', '/'), /no-such-login was not found: Install it/);
});

test("requests go through the proxy-url, with the token's file and the impersonation", async ({ defer, folder }) => {
  const home = await folder();
  await writeFile(join(home, 'token'), 'from-file\n');
  const { url, server } = await serve(defer, ({ headers, url: path }) => [
    200,
    [path, headers.authorization, headers['impersonate-group']],
  ]);
  const proxy = await serve(defer, () => [500, {}]);
  let tunnels = 0;
  proxy.server.on('connect', (_, client) => {
    tunnels++;
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const onward = connectSocket((server.address() as AddressInfo).port, '127.0.0.1');
    client
      .on('error', () => {})
      .pipe(onward.on('error', () => {}))
      .pipe(client);
  });
  const user = { tokenFile: 'token', as: 'ann', 'as-groups': ['ops'] };
  const api = await apiOf(defer, home, { server: `${url}/k8s/c-1`, 'proxy-url': proxy.url }, user);
  await read(api, 'ask', '/version');
  assert.deepEqual(await read(api, 'ask', '/version'), ['/k8s/c-1/version', 'Bearer from-file', 'ops']);
  assert.equal(tunnels, 1);
});

test("the environment's proxy is used as kubectl uses it", () => {
  const env = { https_proxy: 'proxy.test:3128', NO_PROXY: '.corp.test, 192.0.2.0/24,api.test:6443' };
  const isProxied = (host: string) => proxyFromEnvironment(`https://${host}`, env) === 'http://proxy.test:3128';
  for (const host of ['a.test', 'api.test', 'notcorp.test', '198.51.100.1']) assert.ok(isProxied(host), host);
  for (const host of ['a.corp.test', 'api.test:6443', '192.0.2.9', '127.0.0.1:1', '[::1]'])
    assert.ok(!isProxied(host), host);
});

test('with too few rights it says what it would make, names each that is missing, and makes nothing', async ({
  defer,
  folder,
}) => {
  const writes: string[] = [];
  const { url } = await serve(defer, async (request) => {
    if (request.method === 'GET') return [200, { gitVersion: 'v1.34.3' }];
    if (!request.url!.endsWith('accessreviews')) return [writes.push(request.url!) && 201, {}];
    const { spec } = (await json(request)) as { spec: { resourceAttributes: Right } };
    const { resource, subresource, verb } = spec.resourceAttributes;
    return [201, { status: { allowed: subresource !== 'exec' && `${verb} ${resource}` !== 'watch jobs' } }];
  });
  const context = readContext(await saved(await folder(), stringify(kubeconfigOf({ server: url }))));
  const lines: string[] = [];
  const monitor = { workers: 0, signal: new AbortController().signal, progress: (line: string) => lines.push(line) };
  await assert.rejects(
    existingProvider({ context, image: 'agent:1' }, []).start(monitor),
    /to: watch jobs.batch; get and create pods\/exec\./,
  );
  assert.deepEqual(writes, []);
  assert.match(
    lines.join('\n'),
    new RegExp(`staging\n.*${url}[^]*the PriorityClass [^]*the namespace [^]*the DaemonSet .*agent:1`),
  );
});

test('a runtime that cannot be observed is refused before anything is made', async ({ defer, folder }) => {
  const node = { metadata: { name: 'n' }, status: { nodeInfo: { containerRuntimeVersion: 'docker://24' } } };
  const writes: string[] = [];
  const { url } = await serve(defer, ({ method, url: path = '' }) => {
    if (method !== 'GET' && !path.endsWith('accessreviews')) writes.push(path);
    return [200, { status: { allowed: true }, items: [node] }];
  });
  const context = readContext(await saved(await folder(), stringify(kubeconfigOf({ server: url }))));
  const monitor = { workers: 0, signal: new AbortController().signal, progress() {} };
  await assert.rejects(existingProvider({ context, image: 'agent:1' }, []).start(monitor), /n runs docker/);
  assert.deepEqual(writes, []);
});

test('clean leaves a running watch, though it has no agent yet, and removes a killed one', async ({
  defer,
  folder,
}) => {
  const [running, killed] = [
    { name: 'running', namespace: 'running' },
    { name: 'killed', namespace: 'prepared' },
  ];
  const classes = [running, killed].map(priorityClassOf);
  const deleted: string[] = [];
  const { url } = await serve(defer, ({ method, url: path = '' }) => {
    const patched = method === 'PATCH' && classes.find(({ metadata }) => path.endsWith(metadata!.name!));
    if (patched) patched.metadata!.resourceVersion += '1';
    if (method === 'DELETE') deleted.push(path);
    return [200, { items: path.includes('priorityclasses') ? classes : [] }];
  });
  const home = await folder();
  defer(startHeartbeat(await apiOf(defer, home, { server: url }), running, 20));
  await cleanExisting(readContext(join(home, 'config')), () => {}, 1000);
  assert.deepEqual(deleted, [
    '/apis/apps/v1/namespaces/prepared/daemonsets/killed',
    '/apis/scheduling.k8s.io/v1/priorityclasses/killed',
  ]);
});

test('an agent displaces no pod', () => {
  const installation = { name: 'a', namespace: 'b' };
  const { metadata, preemptionPolicy } = priorityClassOf(installation);
  assert.equal(daemonSetOf(installation, 'agent:1').spec!.template.spec!.priorityClassName, metadata!.name);
  assert.equal(preemptionPolicy, 'Never');
});

test('the role in the docs grants exactly the rights that are checked', async () => {
  const page = await readFile('docs/existing-clusters.md', 'utf8');
  type Rule = Record<'apiGroups' | 'resources' | 'verbs', string[]>;
  const rules = parseAllDocuments(/```yaml\n([^]*?)```/.exec(page)![1]!).flatMap(
    (role) => (role.toJS() as { rules: Rule[] }).rules,
  );
  const granted = rules.flatMap(({ apiGroups: [group], resources, verbs }) =>
    resources.flatMap((resource) => verbs.map((verb) => `${verb} ${group} ${resource}`)),
  );
  const checked = rightsFor({ name: 'a', namespace: 'a' }).map(
    ({ verb, group, resource, subresource }) => `${verb} ${group} ${resource}${subresource ? `/${subresource}` : ''}`,
  );
  assert.deepEqual(granted.sort(), checked.sort());
});

test("a node selector is read as kubectl's is", () => {
  assert.deepEqual(parseNodeSelector('a.io/pool=x, zone notin (a, b),!gpu'), [
    { key: 'a.io/pool', operator: 'In', values: ['x'] },
    { key: 'zone', operator: 'NotIn', values: ['a', 'b'] },
    { key: 'gpu', operator: 'DoesNotExist' },
  ]);
  assert.throws(() => parseNodeSelector('pool: x'), /got "pool: x"/);
});

test.run();
