// What the runtime really said of a container, before any rule could change it: how it ended, and how its probes went.
import { commandDigest } from '../../../history/command-digest.ts';
import { PROBE_REPEAT_MS, type NodeReport } from '../../../history/events.ts';
import { shortId } from '../../../history/short-id.ts';
import { numberAt, repeated, stringAt } from '../grpc/protobuf.ts';
import type { Subject } from '../rules.ts';

const MOST_REMEMBERED = 10_000;

// The numbers are those of cri-api's api.proto.
const STATUS = { state: [1, 3], finishedAt: [1, 6], exitCode: [1, 7], reason: [1, 10] };
const CONTAINER_EXITED = 2;
const NANOSECONDS_PER_MS = 1e6;
const EXEC = { command: 2, timeout: [3], exitCode: [3] };
/** A runtime's reason is one word. */
const REASON = /^\w{1,64}$/;

export interface Answer {
  method: string;
  request: Buffer;
  response: Buffer;
  subject: Subject;
}

/** The kubelet asks the same again and again, so only news is reported. */
export function answerReporter(report: (event: NodeReport) => void, now = () => performance.now()) {
  const said = new Map<string, { text: string; at: number }>();

  function tell(key: string, event: NodeReport, repeatMs: number) {
    const [text, last] = [JSON.stringify({ ...event, ageMs: undefined }), said.get(key)];
    if (last?.text === text && now() - last.at < repeatMs) return;
    if (said.size >= MOST_REMEMBERED) said.clear();
    said.set(key, { text, at: now() });
    report(event);
  }

  return ({ method, request, response, subject }: Answer): void => {
    if (!subject.pod || !subject.container) return;
    const about = { pod: subject.pod.uid, container: shortId(subject.container) };
    if (method === 'ContainerStatus' && numberAt(response, STATUS.state) === CONTAINER_EXITED) {
      const [exitCode, reason] = [numberAt(response, STATUS.exitCode), stringAt(response, STATUS.reason)];
      const ageMs = Math.round(Date.now() - numberAt(response, STATUS.finishedAt) / NANOSECONDS_PER_MS);
      tell(about.container, { kind: 'exit', ...about, exitCode, reason: REASON.exec(reason)?.[0], ageMs }, Infinity);
    }
    // A lifecycle hook has no timeout.
    if (method === 'ExecSync' && numberAt(request, EXEC.timeout) > 0) {
      const command = commandDigest(repeated(request, EXEC.command).map(String));
      const passed = numberAt(response, EXEC.exitCode) === 0;
      tell(`${about.container}/${command}`, { kind: 'probe', ...about, command, passed }, PROBE_REPEAT_MS);
    }
  };
}
