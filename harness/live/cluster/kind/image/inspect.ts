// What somebody else's node image holds.
import { containerd } from '../../../../agent/runtimes/containerd.ts';
import { ENABLED_UNITS, RUNTIMES } from '../../../../agent/runtimes/installed.ts';
import { UsageError } from '../../../../errors.ts';
import { type Engine, runOnce } from '../host/engine.ts';

const LOOK = `cat /kind/version; echo; ls ${ENABLED_UNITS}; command -v podman; command -v skopeo; true`;

/** Refuses an image that is no node, or whose containers the agent could not see. */
export async function inspectImage(engine: Engine, image: string): Promise<{ version: string; runtime: string }> {
  // Not interrupted: a container that was made but never started would stay.
  const [version = '', ...found] = (await runOnce(engine, image, ['sh', '-c', LOOK])).trim().split(/\s+/);
  const refusal = (cause: string) => new UsageError(`--image: ${image} ${cause}`);
  if (!/^v1\.\d+\.\d+/.test(version)) throw refusal('is not a kind node image: it has no version in /kind/version');
  const units = RUNTIMES.map(({ name }) => `${name}.service`);
  const runtime = RUNTIMES.findLast(({ name }) => found.includes(`${name}.service`));
  if (!runtime) {
    throw refusal(`has no container runtime that can be observed: it enables none of ${units.join(', ')}`);
  }
  if (runtime !== containerd && !found.some((word) => /\/(podman|skopeo)$/.test(word))) {
    throw refusal(`runs ${runtime.name}, and has neither podman nor skopeo to load images with`);
  }
  return { version, runtime: runtime.name };
}
