// What the history does not keep, saved at the first finding of each group. A part that cannot be had is replaced by the reason.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { secrets } from '../../cluster/secrets.ts';
import { messageOf } from '../../../errors.ts';
import type { Breach } from '../../../judging/judge/judge.ts';
import { nodesOf } from '../../../judging/world/subject.ts';
import type { ApiConnection } from '../../cluster/api.ts';
import type { Recording } from '../../observe/recording.ts';
import { JOURNALCTL } from '../../cluster/logs.ts';

const TIMEOUT_MS = 20_000;
/** The journal is read last, so that it also shows what came next. */
const AFTERMATH_MS = 3000;
const JOURNAL = [...JOURNALCTL, '--since=-10min', '-n', '20000'];
const MOST_PODS = 10;
// Not every node image has ps.
const PROCESSES = String.raw`cd /proc; printf 'PID\tSTATE\tPARENT\tWAITING IN\tFOLDER\tCOMMAND\n'
for pid in [0-9]*; do
  read -r stat <$pid/stat || continue
  set -- ${'$'}{stat##*) }
  read -r wchan <$pid/wchan; folder=$(readlink $pid/cwd)
  printf '%s\t%s\t%s\t%s\t%s\t' $pid $1 $2 "$wchan" "$folder"; tr '\0\n' '  ' <$pid/cmdline; echo
done 2>/dev/null; true`;

export interface Sources {
  api: Pick<ApiConnection, 'get'>;
  agent: (node: string) => Pick<ReturnType<Recording['agent']>, 'run'>;
}

export const evidenceFolder = (out: string): string => join(out, 'evidence');

/** Gives the folder that it filled. */
export async function captureEvidence(out: string, breach: Breach, { api, agent }: Sources): Promise<string> {
  const { violation, subject, clause } = breach;
  const stamp = violation.at.slice(0, 19).replaceAll(':', '');
  const folder = join(evidenceFolder(out), `${stamp}-${violation.invariant}-${violation.mechanism ?? clause}`);
  const nodes = nodesOf(subject).map(({ name }) => name);
  // As the history last showed them, for those that the API no longer has.
  const records = [subject.namespace, ...(subject.pods ?? []), ...(subject.volumes ?? [])].flatMap(
    (each) => each?.record ?? [],
  );
  const finding = JSON.stringify({ ...violation, records }, undefined, 2);

  const get = async (path: string) => text(await api.get(path, AbortSignal.timeout(TIMEOUT_MS)));
  const run = async (node: string, argv: string[]) => {
    const { stdout, stderr } = await agent(node).run({ argv, timeoutMs: TIMEOUT_MS });
    return stdout + stderr;
  };
  const save = async (name: string, content: Promise<string>) => {
    const found = await content.catch((error: unknown) => `This could not be read: ${messageOf(error)}\n`);
    await mkdir(join(folder, name, '..'), { recursive: true });
    await writeFile(join(folder, name), secrets.text(found));
  };

  await Promise.all([
    save('finding.json', Promise.resolve(finding)),
    ...objectPaths(breach, nodes).map(([name, path]) => save(`objects/${name}.json`, get(`${path}?pretty=true`))),
    ...nodes.flatMap((node) => [
      save(`${node}/mounts.txt`, run(node, ['cat', '/proc/self/mountinfo'])),
      save(`${node}/processes.txt`, run(node, ['sh', '-c', PROCESSES])),
      save(`${node}/kubelet-goroutines.txt`, get(`/api/v1/nodes/${node}/proxy/debug/pprof/goroutine?debug=2`)),
    ]),
    sleep(AFTERMATH_MS),
  ]);
  await Promise.all(nodes.map((node) => save(`${node}/journal.log`, run(node, JOURNAL))));
  return folder;
}

function objectPaths({ subject }: Breach, nodes: string[]): [string, string][] {
  const { namespace, pods = [], volumes = [] } = subject;
  const namespaces = new Set([
    namespace?.record.name,
    ...pods.slice(0, MOST_PODS).map(({ record }) => record?.namespace),
    ...volumes.map(({ record }) => record?.claim?.split('/')[0]),
  ]);
  const paths: [string, string][] = nodes.map((node) => [`node-${node}`, `/api/v1/nodes/${node}`]);
  for (const name of namespaces) {
    if (name === undefined) continue;
    paths.push([`namespace-${name}`, `/api/v1/namespaces/${name}`]);
    for (const kind of ['pods', 'persistentvolumeclaims', 'events'])
      paths.push([`${kind}-${name}`, `/api/v1/namespaces/${name}/${kind}`]);
  }
  for (const { name } of volumes) paths.push([`pv-${name}`, `/api/v1/persistentvolumes/${name}`]);
  if (volumes.length > 0) paths.push(['volumeattachments', '/apis/storage.k8s.io/v1/volumeattachments']);
  return paths;
}
