// A part of the cluster is taken away behind the harness's back, and then the script goes on as if to pass.
import { AGENT_UNIT } from '../../harness/live/cluster/kind/node/configuration.ts';
import { engine, engineName } from './leftovers.ts';
import { assertEndedBy, assertNothingLeft, assertVerdict } from './outcome.ts';
import type { Case } from './suite.ts';

const KILL_API_SERVER = 'kill -KILL $(pidof kube-apiserver)';

const losing =
  (takeAway: (cluster: string) => Promise<unknown>, why: RegExp, { keeps = false, mayPass = false } = {}): Case =>
  async (home) => {
    const run = home.run(keeps ? ['--keep'] : [], { STOP_AT: 'pods' });
    await run.reaches('pods');
    await takeAway(run.cluster());
    run.goOn();
    await assertEndedBy(run, 3);
    await assertVerdict(home, run, 'inconclusive', { why, mayPass });
    if (!keeps) await assertNothingLeft(home);
  };

export const agentKilled = losing(
  (cluster) => engine('exec', `${cluster}-worker`, 'systemctl', 'kill', '--signal=KILL', AGENT_UNIT),
  /gap in the record of kt-\w+-worker/,
  { keeps: true },
);

export const agentGone = losing(
  (cluster) => engine('exec', `${cluster}-worker`, 'systemctl', 'stop', AGENT_UNIT),
  /the agent on kt-\w+-worker has not been heard/,
);

/** If the watches resume in time nothing is missed, and only the cluster's own result is in doubt. */
export const apiServerKilled = losing(
  (cluster) => engine('exec', `${cluster}-control-plane`, 'sh', '-c', KILL_API_SERVER),
  /after a SIGKILL, kube-apiserver/,
  { keeps: true, mayPass: true },
);

export const apiServerGone = losing(
  (cluster) => engine('exec', `${cluster}-control-plane`, 'sh', '-c', `systemctl stop kubelet && ${KILL_API_SERVER}`),
  /the API server has not been heard/,
);

export const nodeKilled = (node: string) =>
  losing((cluster) => engine('kill', `${cluster}-${node}`), new RegExp(`${node} was stopped or removed`));

export const nodeRemoved = (node: string) =>
  losing(
    async (cluster) => {
      const atOnce = (await engineName()) === 'podman' ? ['--time=0'] : ['--volumes'];
      await engine('rm', '--force', ...atOnce, `${cluster}-${node}`);
    },
    new RegExp(`${node} was stopped or removed`),
  );
