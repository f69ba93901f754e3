// What an operator does to a kind cluster, with nothing of the harness's: kubectl, and commands on its nodes.
import { createHash } from 'node:crypto';
import { execa } from 'execa';
import pRetry from 'p-retry';

export interface PlainCluster {
  engine: string;
  name: string;
  kubeconfig: string;
  workloadImage: string;
  /** A loop device with a file system, such as `loop3`. */
  disk: string;
}

interface Listed {
  kind: string;
  metadata: { name: string; namespace?: string };
}

export const CANARY = 'canary-7f3a9c21';
const WWN = '50000000000000a1';
const LIST_FILES = `
  find / /var /run -xdev \\( -path /var/log/journal -o -path /run/log -o -path /run/systemd \\) -prune -o -printf '%p %m %U %l\\n' || true
  find /etc /kind /usr/lib/systemd/system /var/lib/kubelet/{pki,*.yaml,*.env} -type f -exec sha256sum {} +
  findmnt -rno TARGET,SOURCE`;

export const eventually = <Value>(attempt: () => Promise<Value>, seconds = 150): Promise<Value> =>
  pRetry(attempt, { retries: seconds, factor: 1, minTimeout: 1000, maxRetryTime: seconds * 1000 });

export function byHand({ engine, name, workloadImage: image, disk }: PlainCluster) {
  const nodes = ['control-plane', 'worker', 'worker2'].map((role) => `${name}-${role}`);
  const [controlPlane, first, second] = nodes as [string, string, string];
  const on = async (node: string, script: string, input = '') =>
    (await execa(engine, ['exec', '-i', node, 'bash', '-ec', script], { input })).stdout;
  const kubectl = (words: string, input?: string) =>
    on(controlPlane, `kubectl --kubeconfig=/etc/kubernetes/admin.conf ${words}`, input);
  const apply = (...items: object[]) =>
    kubectl('apply -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const untilReady = (what: string) => eventually(() => kubectl(`wait --for=condition=Ready --timeout=30s ${what}`));

  const command = ['sh', '-c', `trap 'exit 0' TERM; : ${CANARY}; while :; do sleep 1; done`];
  const main = { name: 'main', image, imagePullPolicy: 'Never', command, env: [{ name: 'KEY', value: CANARY }] };
  const pod = (metadata: object, spec = {}) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata,
    spec: { containers: [main], ...spec },
  });
  const writer = (podName: string, node: string) =>
    pod(
      { name: podName },
      {
        nodeName: node,
        containers: [{ ...main, volumeMounts: [{ name: 'data', mountPath: '/data' }] }],
        volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'lun' } }],
      },
    );
  const job = (jobName: string) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: jobName },
    spec: { template: { spec: { restartPolicy: 'Never', containers: [{ ...main, command: ['sleep', '1'] }] } } },
  });

  return {
    nodes,
    on,
    kubectl,

    /** The first worker's new pods get a clock that is 30 s ahead, and the second's kubelet another folder. */
    async makeNodesDiffer() {
      const unit = '/etc/systemd/system/containerd.service.d';
      const start = `ExecStart=\\nExecStart=/usr/bin/unshare --time --monotonic 30 --boottime 30 %s`;
      await on(
        first,
        `mkdir -p ${unit}; printf '[Service]\\n${start}\\n' "$(command -v containerd)" >${unit}/90-clock.conf`,
      );
      await on(first, 'systemctl daemon-reload; systemctl restart containerd');
      const flags = '/var/lib/kubelet/kubeadm-flags.env';
      await on(second, `sed -i 's#ARGS="#&--root-dir=/var/data/k #' ${flags}; systemctl restart kubelet`);
    },

    async startWorkloads() {
      const link = `/dev/disk/by-path/pci-0000:00:00.0-fc-0x${WWN}-lun-0`;
      const present = `[ -b /dev/${disk} ] || mknod /dev/${disk} b $(tr : ' ' </sys/block/${disk}/dev)`;
      for (const node of [first, second])
        await on(node, `${present}; mkdir -p /dev/disk/by-path; ln -sf /dev/${disk} ${link}`);
      const [labels, size] = [{ app: 'web' }, { storage: '16Mi' }];
      const shared = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
      const source = { fc: { targetWWNs: [WWN], lun: 0, fsType: 'ext4' }, capacity: size };
      // Its hook fails, and the kubelet's Event quotes the command.
      const lifecycle = { preStop: { exec: { command: ['sh', '-c', `echo ${CANARY}; exit 1`] } } };
      const template = { metadata: { labels }, spec: { containers: [{ ...main, lifecycle }] } };
      await eventually(() =>
        apply(
          { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'lun' }, spec: { ...shared, ...source } },
          {
            apiVersion: 'v1',
            kind: 'PersistentVolumeClaim',
            metadata: { name: 'lun' },
            spec: { ...shared, resources: { requests: size } },
          },
          {
            apiVersion: 'apps/v1',
            kind: 'Deployment',
            metadata: { name: 'web' },
            spec: { replicas: 4, selector: { matchLabels: labels }, template },
          },
          job('done-before'),
          writer('writer-1', first),
          pod({ name: 'stuck', finalizers: ['example.test/hold'] }, { nodeName: first }),
        ),
      );
      await untilReady('pod/writer-1 pod/stuck');
      await kubectl('rollout status deployment/web');
      await kubectl('wait --for=condition=Complete --timeout=90s job/done-before');
    },

    async churnDrainAndRestart() {
      await apply(job('during'));
      await kubectl('rollout restart deployment/web');
      await kubectl('rollout status deployment/web');
      await kubectl(`drain ${second} --ignore-daemonsets --delete-emptydir-data`);
      await kubectl(`uncordon ${second}`);
      await kubectl('delete pod -l app=web --wait=false');
      for (const node of nodes) {
        await on(node, 'systemctl restart kubelet');
        await eventually(() => kubectl(`get --raw /api/v1/nodes/${node}/proxy/healthz`));
      }
      await kubectl('rollout status deployment/web');
    },

    /** https://github.com/kubernetes/kubernetes/issues/121937 */
    async restartKubeletUnderBusyMount() {
      const global = `$(findmnt -rno TARGET -S /dev/${disk} | grep /plugins/)`;
      await on(first, `systemd-run --unit=holder --service-type=exec --working-directory=${global} sleep infinity`);
      await kubectl('delete pod writer-1');
      await eventually(() => on(first, 'journalctl -u kubelet | grep "target is busy"'));
      await on(first, 'systemctl restart kubelet');
      await apply(writer('writer-2', second));
      await untilReady('pod/writer-2');
      // The double mount must outlast what the judge allows for clocks.
      await on(first, `sleep 6; systemctl stop holder; umount ${global}`);
    },

    /** A line for each object, file and mount. Events, leases, statuses, logs and the runtime's databases change by themselves. */
    async snapshot(): Promise<string[]> {
      const kinds = (await kubectl('api-resources --verbs=list -o name'))
        .split('\n')
        .filter((kind) => !/^(events|leases)/.test(kind));
      const { items } = JSON.parse(await kubectl(`get -A -o json ${kinds.join()}`)) as { items: Listed[] };
      const objects = items.map(({ kind, metadata, ...rest }) => {
        const lasting = { ...rest, status: undefined, metadata: { ...metadata, resourceVersion: undefined } };
        const digest = createHash('sha256').update(JSON.stringify(lasting)).digest('hex');
        return `${kind} ${metadata.namespace ?? ''}/${metadata.name} ${digest}`;
      });
      const files = await Promise.all(
        nodes.map(async (node) => (await on(node, LIST_FILES)).split('\n').map((line) => `${node} ${line}`)),
      );
      return [...objects, ...files.flat()];
    },
  };
}
