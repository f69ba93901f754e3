// Reads what a scenario applies.
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { V1PodSpec } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import type { ClusterNode } from '../cluster/types.ts';
import { affinityFor } from './workloads/pod-spec.ts';

/** YAML or JSON text, the URL of a file or of a folder of them, an object, or a list of any of these. */
export type Manifests = string | URL | object | Manifests[];

const manifestSchema = z.looseObject({
  apiVersion: z.string().regex(/^([\w.-]+\/)?\w+$/),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string().min(1), namespace: z.string().optional() }),
});
export type Manifest = z.infer<typeof manifestSchema>;

const TEMPLATE = ['spec', 'template', 'spec'];
const POD_SPECS: Record<string, string[]> = {
  Pod: ['spec'],
  CronJob: ['spec', 'jobTemplate', ...TEMPLATE],
  ...Object.fromEntries(
    ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'ReplicationController'].map((kind) => [
      kind,
      TEMPLATE,
    ]),
  ),
};

/** In order, and as copies. */
export async function readManifests(given: unknown, from = 'a manifest'): Promise<Manifest[]> {
  if (Array.isArray(given)) return (await Promise.all(given.map((each) => readManifests(each, from)))).flat();
  if (given instanceof URL) return readPath(fileURLToPath(given));
  if (typeof given === 'string') return readManifests(parse(given, from), from);
  const { kind, items } = (given ?? {}) as { kind?: unknown; items?: unknown };
  if (kind === 'List') return readManifests(items, from);
  const { data, error } = manifestSchema.safeParse(given);
  if (data) return [JSON.parse(JSON.stringify(data)) as Manifest];
  const { path, message } = error.issues[0]!;
  throw new Error(`Cannot apply ${from}: ${[path.join('.'), message].filter(Boolean).join(': ')}`);
}

async function readPath(path: string): Promise<Manifest[]> {
  if (!(await stat(path)).isDirectory()) return readManifests(await readFile(path, 'utf8'), path);
  const names = (await readdir(path)).filter((name) => /\.(ya?ml|json)$/.test(name)).sort();
  return (await Promise.all(names.map((name) => readPath(join(path, name))))).flat();
}

/** As Kubernetes reads it: `0644` is octal. */
function parse(text: string, from: string): unknown[] {
  return [...parseAllDocuments(text, { version: '1.1' })].flatMap(({ errors: [error] }, index, all): unknown[] => {
    // The rest of the message quotes the line, which may be a Secret's.
    if (error) throw new Error(`Cannot apply ${from}: ${error.message.split('\n')[0]}`);
    const value: unknown = all[index]!.toJS();
    if (typeof value === 'string')
      throw new Error(`Cannot apply ${from}: it is no object. For a file, give new URL('./app.yaml', import.meta.url)`);
    return value === null ? [] : [value];
  });
}

/** Keeps its pods off the workers of other scenarios, unless it places them itself. */
export function confine(manifest: Manifest, workers: ClusterNode[]): void {
  const path = manifest.apiVersion.includes('.') ? undefined : POD_SPECS[manifest.kind];
  const spec = path?.reduce<unknown>((part, key) => Reflect.get(Object(part), key), manifest) as V1PodSpec | undefined;
  if (spec && !spec.nodeName && !spec.affinity?.nodeAffinity)
    spec.affinity = Object.assign(spec.affinity ?? {}, affinityFor(workers));
}
