// The watches of one plain cluster, in order. Each asserts what it must show.
import assert from 'node:assert/strict';
import { createReadStream, existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { readResults } from '../../harness/input/read-results.ts';
import { AGENT_IMAGE } from '../../harness/live/cluster/kind/image/agent.ts';
import { load } from '../history/synthetic.ts';
import { byHand, CANARY, eventually, type PlainCluster } from './by-hand.ts';

const USER = 'watcher';

const without = (these: Set<string>, those: Set<string>) => [...these].filter((each) => !those.has(each));

export function watchesOf(cluster: PlainCluster, folder: string, main = ['dist/harness/cli/main.js']) {
  const hand = byHand(cluster);
  const kubeconfig = join(folder, 'kubeconfig');
  const cli = (...words: string[]) => execa(process.execPath, [...main, ...words], { all: true, reject: false });
  const clean = () => cli('clean', '--kubeconfig', kubeconfig);

  function start(name: string, ...words: string[]) {
    const out = join(folder, name);
    return {
      out,
      child: cli('watch', '--kubeconfig', kubeconfig, '--agent-image', AGENT_IMAGE, '--out', out, ...words),
    };
  }

  /** Its command only waits for the deeds to be done. */
  async function watch(name: string, deeds: () => Promise<unknown>) {
    const flag = join(folder, `${name}.began`);
    const script = `"$KUBE_TEARDOWN" fault restart-kubelet; [ $? = 2 ] && "$KUBE_TEARDOWN" mark deeds && : >"$0" && cat`;
    const { out, child } = start(name, '--', 'sh', '-c', script, flag);
    try {
      await eventually(async () => assert.ok(existsSync(flag) || child.exitCode !== null));
      if (child.exitCode === null) await deeds();
    } finally {
      child.stdin.end();
      await child;
    }
    const { exitCode, all } = await child;
    await writeFile(`${out}.log`, all);
    const events = await load(join(out, 'history'));
    assert.ok(!JSON.stringify(events).includes(CANARY), "a pod's arguments or environment are in the history");
    return { exitCode, all, events, results: (await readResults(out)).results };
  }

  return {
    hand,

    /** The watches are made with the role that the docs give, and no other right. */
    async prepare() {
      const archive = join(folder, 'agent.tar');
      assert.equal((await cli('agent-image', '--out', archive)).exitCode, 0);
      for (const node of hand.nodes) {
        const words = ['exec', '-i', node, 'ctr', '--namespace=k8s.io', 'images', 'import', '-'];
        await execa(cluster.engine, words, { input: createReadStream(archive) });
      }
      await hand.kubectl(
        'apply -f -',
        /```yaml\n([^]*?)```/.exec(await readFile('docs/existing-clusters.md', 'utf8'))![1],
      );
      for (const role of ['kube-teardown-cluster', 'kube-teardown-agents'])
        await hand.kubectl(`create clusterrolebinding ${role} --clusterrole=${role} --user=${USER}`);
      const config = parse(await readFile(cluster.kubeconfig, 'utf8')) as { users: [{ user: { as?: string } }] };
      config.users[0].user.as = USER;
      await writeFile(kubeconfig, stringify(config), { mode: 0o600 });
    },

    async leavesNothing() {
      const before = new Set(await hand.snapshot());
      const { exitCode, all } = await start('idle', '--duration', '3s').child;
      assert.equal(exitCode, 0, all);
      for (const signal of ['SIGINT', 'SIGKILL'] as const) {
        const { child } = start(signal);
        for await (const line of child) {
          if (!line.startsWith('Watching')) continue;
          if (signal === 'SIGINT') assert.match((await clean()).all, /^Left kube-teardown-/m);
          child.kill(signal);
        }
        const { exitCode: code } = await child;
        const isLeft = (await hand.kubectl('get namespaces,priorityclasses')).includes('kube-teardown');
        assert.deepEqual([code, isLeft], signal === 'SIGINT' ? [130, false] : [undefined, true]);
      }
      assert.match((await clean()).all, /^Removed kube-teardown-/m);
      // The kubelet collects a pod's sandbox and logs once a minute.
      await eventually(async () => {
        const after = new Set(await hand.snapshot());
        assert.deepEqual({ added: without(after, before), lost: without(before, after) }, { added: [], lost: [] });
      });
    },

    async ordinaryWorkPasses() {
      const { exitCode, all, results, events } = await watch('ordinary', () => hand.churnDrainAndRestart());
      assert.equal(exitCode, 0, all);
      assert.deepEqual(
        results.map(({ verdict }) => verdict),
        ['passed', 'passed'],
        all,
      );
      assert.ok(results[1]!.checked!['pod-leaves-terminating']! >= 8);
      assert.ok(results[1]!.unchecked.includes('deletion-has-a-cause: what rests on the audit log'));
      const offsets = hand.nodes.map((node) =>
        events.findLast((event) => event.kind === 'clock' && event.node === node),
      );
      assert.deepEqual(
        offsets.map((clock) => Math.abs(Math.round(Reflect.get(clock!, 'offsetMs') / 1000))),
        [0, 30, 0],
      );
    },

    async faultsAreReported() {
      await hand.kubectl('delete pod stuck --wait=false');
      await eventually(async () =>
        assert.match(await hand.kubectl('get pod stuck -o yaml'), /deletionGracePeriodSeconds: 0/),
      );
      const { exitCode, all, results } = await watch('faults', () => hand.restartKubeletUnderBusyMount());
      assert.equal(exitCode, 1, all);
      assert.deepEqual(
        results.map(({ verdict }) => verdict),
        ['violated', 'known'],
        all,
      );
      assert.match(
        results[0]!.reason,
        /^pod-leaves-terminating: pod\/default\/stuck .* the finalizer example.test\/hold/,
      );
      const { upstream, timeline } = results[1]!.violations.find(({ invariant }) => invariant === 'rwo-single-mount')!;
      assert.match(upstream!, /121937$/);
      assert.match(
        timeline.map(({ text }) => text).join(),
        /target is busy.*kubelet restarted.*dropped the volume.*for pod writer-2/,
      );
    },
  };
}
