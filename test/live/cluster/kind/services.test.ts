import assert from 'node:assert/strict';
import { checkRequest } from '../../../../harness/live/cluster/kind/request.ts';
import { configurationOf } from '../../../../harness/live/cluster/kind/services/configuration.ts';
import { layoutIn } from '../../../../harness/live/cluster/kind/services/layout.ts';
import { ACCOUNTS } from '../../../../harness/live/cluster/kind/services/objects.ts';
import { planServices } from '../../../../harness/live/cluster/kind/services/plan.ts';
import { suite } from '../../../support/test.ts';
import { quiet } from './fake-host.ts';

const test = suite('Services and DNS');
const NAMES = ['kt-control-plane', 'kt-worker'];
const layoutWith = (nameServer: string) =>
  layoutIn(
    {
      kubelet: `clusterDNS: [${nameServer}]\nclusterDomain: example.test\n`,
      apiServer: '    - --service-cluster-ip-range=10.50.0.0/24\n',
      hosts: '::1\tkt-worker\n10.89.0.4\tkt-worker2\n10.89.0.3\tkt-worker\n10.89.0.2\t1f3a kt-control-plane\n',
    },
    NAMES,
  );
const withMode = (kubeProxyMode) => ({ userConfig: { networking: { kubeProxyMode } } });

test("the addresses and the domain are the cluster's, whatever a user's patches made them", () => {
  assert.deepEqual(layoutWith('10.50.0.10'), {
    nodes: [
      { name: 'kt-control-plane', address: '10.89.0.2', podRange: '10.244.2.0/24' },
      { name: 'kt-worker', address: '10.89.0.3', podRange: '10.244.3.0/24' },
    ],
    serviceRange: '10.50.0.0/24',
    dnsAddress: '10.50.0.10',
    domain: 'example.test',
  });
  assert.equal(layoutWith('10.50.1.10').dnsAddress, undefined);
});

test('names are forwarded only with --allow-egress, and kube-proxy is left out only on request', () => {
  const access = Object.fromEntries(ACCOUNTS.map((name) => [name, { server: '', ca: '', token: '' }]));
  const filesOf = (proxyMode, allowEgress) => {
    const files = configurationOf(layoutWith('10.50.0.10'), access, { proxyMode, allowEgress });
    return [files.Corefile.includes('forward'), 'kube-proxy.conf' in files];
  };
  assert.deepEqual(filesOf('iptables', false), [false, true]);
  assert.deepEqual(filesOf('none', true), [true, false]);
});

test('an image that is not ours may do without them, unless they were asked for by name', async () => {
  const image = { built: false, version: 'v1.34.3' };
  assert.equal((await planServices(image, quiet)).isOptional, true);
  assert.equal((await planServices(image, { ...quiet, requiresServices: true })).isOptional, false);
});

test('a mode of kube-proxy that the cluster cannot have is refused', async () => {
  const planOn = (version: string) => planServices({ built: false, version }, { ...quiet, ...withMode('nftables') });
  await assert.rejects(planOn('v1.30.3'), /nftables needs Kubernetes 1.31/);
  assert.equal((await planOn('v1.31.0')).proxyMode, 'nftables');
  assert.throws(() => checkRequest({ workers: 1, ...withMode('iptables') }), /only with --services/);
  checkRequest({ workers: 1, ...withMode('none') });
  checkRequest({ workers: 1, services: true, ...withMode('iptables') });
});

test.run();
