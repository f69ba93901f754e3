// What an author needs to see of a driver that did not come up.
import { messageOf } from '../../../errors.ts';
import { podName } from '../../../judging/world/queries.ts';
import type { PodState } from '../../../judging/world/state.ts';
import { secrets } from '../../cluster/secrets.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { readPodLogs } from '../pod-logs.ts';

const MOST_PODS = 20;
const SHOWN = { pods: 3, lines: 8, events: 12, characters: 300 };

/** `whole` is for a file, and `brief` for the terminal. */
export async function diagnose(
  observed: ObservedCluster,
  pods: PodState[],
  commandOutput: string,
): Promise<{ whole: string; brief: string }> {
  const isReady = ({ record }: PodState) => Number(record?.ready === true);
  const chosen = pods.toSorted((a, b) => isReady(a) - isReady(b)).slice(0, MOST_PODS);
  const [events, ...logs] = await Promise.all([
    eventsOf(observed).catch((error: unknown) => ({ all: [messageOf(error)], warnings: [] })),
    ...chosen.map((pod) => (pod.node ? readPodLogs(observed.recording, pod) : Promise.resolve(''))),
  ]);
  const ownerOf = (pod: PodState) => pod.record?.owner?.name ?? pod.uid;
  const oneOfEach = chosen.filter((pod, index) => chosen.findIndex((each) => ownerOf(each) === ownerOf(pod)) === index);
  const section = (title: string, text: string) => (text.trim() ? [`--- ${title}`, text.trimEnd()] : []);
  const titleOf = (pod: PodState) => `Logs of pod ${podName(pod)} on ${pod.node?.name}`;
  const whole = [
    ...section("The command's output", commandOutput),
    ...section('Events', events.all.join('\n')),
    ...chosen.flatMap((pod, index) => section(titleOf(pod), logs[index]!)),
  ];
  const ends = (text: string) => text.split(/^(?===> )/m).map((file) => endOf(file, 1));
  const brief = [
    ...section("The end of the command's output", endOf(commandOutput, 0)),
    ...section('Warning events', events.warnings.slice(-SHOWN.events).join('\n')),
    ...oneOfEach
      .slice(0, SHOWN.pods)
      .flatMap((pod) => section(titleOf(pod), ends(logs[chosen.indexOf(pod)]!).join('\n'))),
  ];
  const shortened = secrets.text(brief.join('\n')).replace(new RegExp(`^(.{${SHOWN.characters}}).+$`, 'gm'), '$1…');
  return { whole: `${secrets.text(whole.join('\n'))}\n`, brief: shortened };
}

function endOf(text: string, headings: number): string {
  const lines = text.trimEnd().split('\n');
  return [...lines.slice(0, headings), ...lines.slice(headings).slice(-SHOWN.lines)].join('\n');
}

/** Not only the pods': a DaemonSet that may make none says so itself, and so does a claim. */
async function eventsOf({ api }: ObservedCluster): Promise<{ all: string[]; warnings: string[] }> {
  const { items } = await api.core.listEventForAllNamespaces();
  const lines = items
    .filter(({ involvedObject: { kind } }) => kind !== 'Node')
    .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion))
    .map(({ type, reason, message, involvedObject: { kind, namespace, name } }) => {
      return `${type} ${reason} ${[kind?.toLowerCase(), namespace, name].filter(Boolean).join('/')}: ${message}`;
    });
  return { all: lines, warnings: lines.filter((line) => line.startsWith('Warning ')) };
}
