// Applies any object on the server's side, and removes what that made after the scenario.
import type { V1APIResourceList } from '@kubernetes/client-node';
import { getJson } from '../cluster/api.ts';
import { secrets } from '../cluster/secrets.ts';
import { confine, readManifests, type Manifest, type Manifests } from './manifests.ts';
import type { Namespace } from './namespace.ts';
import { LONG_PATIENCE, type RunningScript } from './script/running-script.ts';
import { NOT_FOUND } from './script/send.ts';
import { standFor } from './faults/stand-for.ts';

const [CREATED, FIRST_FAILURE] = [201, 300];
/** A kind is served a moment after its definition was applied. */
const DISCOVERY_TRIES = 10;
/** The server will not apply an object with a repeated variable or port, though it will create one. */
const HAS_REPEATS = /failed to create typed patch object.*duplicate entries/;
const DELETION = { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy: 'Background' };

export async function apply(home: Namespace, manifests: Manifests): Promise<void> {
  const { script } = home;
  const all = readManifests(manifests);
  if (all.length === 0) throw new Error('Cannot apply manifests that hold no object');
  await home.made();
  for (const manifest of all) {
    const { apiVersion, kind, metadata } = manifest;
    const what = `${kind} ${metadata.name}`;
    confine(manifest, script.workers);
    const { path, isNew } = await applyObject(script, manifest, home.name);
    if (!isNew) continue;

    const remove = () => write(script, `delete ${what}`, 'DELETE', path, DELETION);
    const isOwn = metadata.namespace === home.name;
    if (isCustom(apiVersion)) {
      // Its operator must still be there to finalize it.
      home.beforeEmptying.unshift(async () => {
        await script.send(`see ${what} go`, async () => {
          if ((await remove()).code !== NOT_FOUND) throw new Error('it is still there');
        });
      });
    } else if (isOwn && /^(apps|batch)\//.test(apiVersion)) home.beforeEmptying.push(remove);
    else if (kind === 'Namespace') {
      script.lease({ namespaces: [metadata.name] });
      const isGone = () => !script.world.namespaces.has(metadata.name);
      home.afterGoing.unshift(() => remove().then(() => script.until(`${what} has gone`, isGone, LONG_PATIENCE)));
    } else if (!isOwn) home.afterGoing.unshift(remove);
  }
}

/** Sets the manifest's namespace: to `usual` if it needs one and names none. */
export async function applyObject(script: RunningScript, manifest: Manifest, usual: string) {
  const { kind, metadata } = manifest;
  const { group, resource, namespaced } = await discover(script, manifest);
  metadata.namespace = namespaced ? (metadata.namespace ?? usual) : undefined;
  const within = metadata.namespace === undefined ? '' : `/namespaces/${encodeURIComponent(metadata.namespace)}`;
  const collection = `${group}${within}/${resource}`;
  const path = `${collection}/${encodeURIComponent(metadata.name)}`;
  const what = `apply ${kind} ${metadata.name}`;
  const applied = await write(script, what, 'PATCH', `${path}?fieldManager=kube-teardown&force=true`, manifest);
  const { code } = applied.code < FIRST_FAILURE ? applied : await write(script, what, 'POST', collection, manifest);
  return { path, isNew: code === CREATED };
}

const isCustom = (apiVersion: string): boolean => apiVersion.includes('.') && !apiVersion.includes('.k8s.io/');

async function discover(script: RunningScript, { apiVersion, kind }: Manifest) {
  const group = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
  const list = () =>
    getJson<V1APIResourceList>(script.observed.api, group).catch((error: Error & { code?: unknown }) => {
      if (error.code !== NOT_FOUND) throw error;
    });
  for (let tries = 0; tries < DISCOVERY_TRIES; tries++) {
    const answer = await script.send(`look up ${apiVersion}`, list);
    const resources = typeof answer === 'object' ? answer.resources : [];
    const found = resources.find((each) => each.kind === kind && !each.name.includes('/'));
    if (found) return { group, resource: found.name, namespaced: found.namespaced };
    await standFor(script, `the look-up of ${kind}`, 1000);
  }
  throw new Error(`Cannot apply a ${kind}: this cluster serves no such kind in ${apiVersion}`);
}

async function write(
  script: RunningScript,
  what: string,
  method: 'PATCH' | 'POST' | 'DELETE',
  path: string,
  body: object,
) {
  const type = method === 'PATCH' ? 'application/apply-patch+yaml' : undefined;
  const request = async () => {
    const answer = await script.observed.api.write(method, path, body, type);
    if (answer.code < FIRST_FAILURE || (method === 'PATCH' && HAS_REPEATS.test(answer.body))) return answer;
    throw Object.assign(new Error(what), { code: answer.code, body: secrets.text(answer.body) });
  };
  const answer = await script.send(what, request, method === 'DELETE' ? [NOT_FOUND] : []);
  return typeof answer === 'number' ? { code: answer } : answer;
}
