import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { KUBELET_ROOT } from '../../../agent/paths.ts';
import { messageOf } from '../../../errors.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { IMAGES_LOADED, IMAGES_UNIT } from '../../cluster/units.ts';
import type { RunningScript } from '../script/running-script.ts';
import { nodeNamed, restartDaemon } from './daemons.ts';
import { standFor } from './stand-for.ts';
import { lasting, type FaultRecord } from './definition.ts';

const CONFIGURATION = `${KUBELET_ROOT}/config.yaml`;
/** It exists for as long as there is something to undo. */
const ORIGINAL = `${CONFIGURATION}.original`;
const DRAFT = `${CONFIGURATION}.new`;
/** Under these the kubelet removes unused images, which a sealed node cannot pull again. */
const COLLECTS_IMAGES = /fs\.(available|inodesFree)|imageGC|imageMaximumGCAge/;
const ATTEMPTS = 90;

/** Fields of a KubeletConfiguration. Each replaces the node's own, except that feature gates are added. */
export type KubeletSettings = Record<string, unknown>;

export const configureKubelet = lasting({
  summary: 'Sets fields of the KubeletConfiguration, and restarts the kubelet. Healing restores them.',
  recordedAs: 'configure-kubelet',
  reach: 'node',
  parameters: ['node', 'settings'],
  plan(script, node: ClusterNode, settings: KubeletSettings) {
    if (typeof settings !== 'object' || Object.keys(settings ?? {}).length === 0)
      throw new Error(`Expected fields of a KubeletConfiguration, got ${JSON.stringify(settings)}`);
    return {
      node,
      daemons: ['kubelet'],
      detail: `configure the kubelet on ${node.name}: ${JSON.stringify(settings)}`,
      async act(id) {
        const other = standing(script, node.name).find((fault) => fault.id !== id);
        if (other) throw new Error(`another configuration has to be healed first (${other.detail})`);
        const own = parse(await script.exec(node, ['cat', CONFIGURATION])) as KubeletSettings;
        const featureGates = Object.assign({}, own.featureGates, settings.featureGates) as unknown;
        await script.exec(node, ['tee', DRAFT], JSON.stringify({ ...own, ...settings, featureGates }));
        await script.exec(node, ['ln', CONFIGURATION, ORIGINAL]);
        await script.exec(node, ['mv', DRAFT, CONFIGURATION]);
        await restartDaemon(script, node, 'kubelet');
      },
      async confirm() {
        const ignored = differences(settings, await configurationOf(script, node.name));
        if (ignored.length > 0) throw new Error(`the kubelet did not take ${ignored.join(', ')}`);
      },
    };
  },
  heal: restoreConfiguration,
});

export async function restoreConfiguration(
  script: RunningScript,
  { id, node: name, detail }: FaultRecord,
): Promise<void> {
  const node = nodeNamed(script, name);
  const [first = { id }] = standing(script, name);
  const original = await script.observed.recording.agent(name).run({ argv: ['cat', ORIGINAL] });
  // One that was refused has changed nothing.
  if (first.id !== id || original.exitCode !== 0) return;
  await script.exec(node, ['tee', DRAFT], original.stdout);
  await script.exec(node, ['mv', DRAFT, CONFIGURATION]);
  await restartDaemon(script, node, 'kubelet');
  if (COLLECTS_IMAGES.test(detail)) {
    await script.exec(node, ['rm', '-f', IMAGES_LOADED]);
    await script.exec(node, ['systemctl', 'restart', IMAGES_UNIT]);
    await script.exec(node, ['sh', '-c', `until [ -e ${IMAGES_LOADED} ]; do sleep 0.2; done`]);
  }
  await script.exec(node, ['rm', '-f', ORIGINAL]);
}

const standing = ({ world }: RunningScript, node: string) =>
  [...world.faults.values()].filter(
    (fault) => fault.node === node && ['configure-kubelet', 'graceful-shutdown'].includes(fault.name),
  );

/** What the running kubelet says it has. One that refuses its file never answers, and systemd goes on restarting it. */
async function configurationOf(script: RunningScript, node: string): Promise<unknown> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      const signal = AbortSignal.any([script.signal, AbortSignal.timeout(10 * SECOND)]);
      const answer = await json(await script.observed.api.get(`/api/v1/nodes/${node}/proxy/configz`, signal));
      return (answer as { kubeletconfig: unknown }).kubeletconfig;
    } catch (cause) {
      const said = await script.exec({ name: node }, ['journalctl', '-u', 'kubelet', '-o', 'cat', '-n', '20']);
      const refusal = said
        .split('\n')
        .findLast((line) => /invalid configuration|failed to (load|validate) kubelet config/i.test(line));
      if (refusal ?? attempt === ATTEMPTS)
        throw new Error(`the kubelet does not run: ${refusal ?? messageOf(cause)}`, { cause });
      await standFor(script, 'the start of the kubelet', SECOND);
    }
  }
}

/** The kubelet leaves out what is zero, and spells durations in its own way, so of a text only its presence is compared. */
export function differences(wanted: unknown, got: unknown, path = ''): string[] {
  if (typeof wanted === 'object' && wanted !== null) {
    return Object.entries(wanted).flatMap(([key, value]) =>
      differences(value, (got as Record<string, unknown> | undefined)?.[key], path ? `${path}.${key}` : key),
    );
  }
  const agrees = got === undefined ? !wanted : typeof wanted === 'string' || wanted === null || wanted === got;
  return agrees ? [] : [path];
}
