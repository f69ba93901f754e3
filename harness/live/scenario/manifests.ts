// Reads what a scenario applies.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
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
  metadata: z.looseObject({
    name: z.string().min(1),
    namespace: z
      .string()
      .nullish()
      .transform((name) => name || undefined)
      .optional(),
  }),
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
export function readManifests(given: unknown, from = 'a manifest'): Manifest[] {
  if (Array.isArray(given)) return given.flatMap((each) => readManifests(each, from));
  if (given instanceof URL) return readPath(fileURLToPath(given));
  if (typeof given === 'string') return readManifests(parse(given, from), from);
  const { kind, items } = (given ?? {}) as { kind?: unknown; items?: unknown };
  if (kind === 'List') return readManifests(items, from);
  if (kind === 'Kustomization' || /\/kustomization\.ya?ml$/.test(from))
    throw new Error(`Cannot apply ${from}: it is for kustomize, which a command has to run`);
  const { data, error } = manifestSchema.safeParse(given);
  if (data) return [JSON.parse(JSON.stringify(data)) as Manifest];
  const { path, message } = error.issues[0]!;
  throw new Error(`Cannot apply ${from}: ${[path.join('.'), message].filter(Boolean).join(': ')}`);
}

function readPath(path: string): Manifest[] {
  if (!statSync(path).isDirectory()) return readManifests(legacyHookDecode(readFileSync(path)), path);
  const names = readdirSync(path)
    .filter((name) => /\.(ya?ml|json)$/.test(name))
    .sort();
  return names.flatMap((name) => readPath(join(path, name)));
}

/** As Kubernetes reads it: `0644` is octal, and of two equal keys the last counts. */
function parse(text: string, from: string): unknown[] {
  return [...parseAllDocuments(text, { version: '1.1', uniqueKeys: false })].flatMap(
    ({ errors: [error] }, index, all): unknown[] => {
      // The rest of the message quotes the line, which may be a Secret's.
      if (error) throw new Error(`Cannot apply ${from}: ${error.message.split('\n')[0]}`);
      const value: unknown = all[index]!.toJS();
      if (typeof value === 'string')
        throw new Error(
          `Cannot apply ${from}: it is no object. For a file, give new URL('./app.yaml', import.meta.url)`,
        );
      return value === null ? [] : [value];
    },
  );
}

export function podSpecOf(manifest: Manifest): V1PodSpec | undefined {
  const path = manifest.apiVersion.includes('.') ? undefined : POD_SPECS[manifest.kind];
  return path?.reduce<unknown>((part, key) => Reflect.get(Object(part), key), manifest) as V1PodSpec | undefined;
}

/** Keeps its pods off the workers of other scenarios, unless it places them itself. */
export function confine(manifest: Manifest, workers: ClusterNode[]): void {
  const spec = podSpecOf(manifest);
  if (spec && !spec.nodeName && !spec.affinity?.nodeAffinity)
    spec.affinity = Object.assign(spec.affinity ?? {}, affinityFor(workers));
}
