// Reads the user's kind configuration, and refuses what cannot be merged with ours.
import { existsSync, readFileSync } from 'node:fs';
import { type Document, LineCounter, parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { decodeText } from './decode-text.ts';
import { messageOf, UsageError } from '../errors.ts';
import { nearest } from '../judging/nearest.ts';
import { offsetOf } from './yaml-offset.ts';

const KUBEADM_KINDS = ['ClusterConfiguration', 'InitConfiguration', 'JoinConfiguration', 'KubeletConfiguration'];

const patchSchema = z.looseObject({
  kind: z.string(),
  skipPhases: z.array(z.string()).optional(),
  apiServer: z.looseObject({ extraVolumes: z.array(z.looseObject({ mountPath: z.string() })).optional() }).optional(),
});

const patches = z.array(
  z.string().superRefine((text, context) => {
    try {
      patchesOf(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  }),
);

const mountSchema = z.looseObject({
  hostPath: z.string().refine(existsSync, { error: ({ input }) => `${String(input)} does not exist` }),
  containerPath: z.string(),
});

const nodeSchema = mapping({
  role: z.enum(['control-plane', 'worker']),
  image: z.never('choose the image with --image'),
  labels: z.record(z.string(), z.coerce.string()),
  extraMounts: z.array(mountSchema),
  extraPortMappings: z.array(z.looseObject({})),
  kubeadmConfigPatches: patches,
  kubeadmConfigPatchesJSON6902: z.array(z.looseObject({})),
});

const clusterSchema = mapping({
  kind: z.literal('Cluster'),
  apiVersion: z.literal('kind.x-k8s.io/v1alpha4'),
  name: z.string(),
  nodes: z.array(nodeSchema).refine((nodes) => nodes.filter(({ role }) => role !== 'worker').length <= 1, {
    error: 'only one control-plane node is supported',
  }),
  networking: mapping({
    ipFamily: z.literal('ipv4', 'only ipv4 is supported'),
    apiServerPort: z.int(),
    apiServerAddress: z.string(),
    podSubnet: z.literal('10.244.0.0/16', 'pod addresses always come from 10.244.0.0/16'),
    serviceSubnet: z.string(),
    disableDefaultCNI: z.literal(true, "kind's default CNI is always replaced"),
    kubeProxyMode: z.literal('none', 'these clusters have no kube-proxy'),
    dnsSearch: z.array(z.string()),
  }),
  featureGates: z.record(z.string(), z.boolean()),
  runtimeConfig: z.record(z.string(), z.coerce.string()),
  kubeadmConfigPatches: patches,
  kubeadmConfigPatchesJSON6902: z.array(z.looseObject({})),
  containerdConfigPatches: z.array(z.string()),
  containerdConfigPatchesJSON6902: z.array(z.string()),
});

export type UserConfig = z.infer<typeof clusterSchema>;
export type UserNode = z.infer<typeof nodeSchema>;

/** The file holds one `kind: Cluster`. A kubeadm or kubelet document beside it is taken as a patch. */
export function readUserConfig(file: string): UserConfig {
  const lineCounter = new LineCounter();
  const at = (offset: number, cause: string) => `${file}:${lineCounter.linePos(offset).line}: ${cause}`;
  const refuse = (document: Document, path: PropertyKey[], cause: string) =>
    new UsageError(at(offsetOf(document, path), cause));
  let config: UserConfig | undefined;
  const beside: string[] = [];
  for (const document of parseAllDocuments(readText(file), { lineCounter, prettyErrors: false, merge: true })) {
    const [broken] = document.errors;
    if (broken) throw new UsageError(at(broken.pos[0], broken.message));
    let value: unknown;
    try {
      // A key with nothing after it is one that was left out.
      value = document.toJS({ reviver: (_, child) => child ?? undefined });
    } catch (error) {
      throw refuse(document, [], messageOf(error));
    }
    if (value === undefined || value === null) continue;
    const kind = String(document.get('kind'));
    if (kind !== 'Cluster' && !KUBEADM_KINDS.includes(kind)) {
      throw refuse(document, ['kind'], `expected kind: Cluster, or one of ${KUBEADM_KINDS.join(', ')}`);
    }
    if (kind === 'Cluster' && config) throw refuse(document, ['kind'], 'a second Cluster; the file may have one');
    const { error } = (kind === 'Cluster' ? clusterSchema : patchSchema).safeParse(value);
    const problems = error?.issues.map((issue) => {
      const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      return at(offsetOf(document, path), `${path.join('.')}: ${issue.message}`);
    });
    if (problems) throw new UsageError(problems.join('\n'));
    if (kind === 'Cluster') config = clusterSchema.parse(value);
    else beside.push(JSON.stringify(value));
  }
  if (!config) throw new UsageError(`${file}:1: expected a document with kind: Cluster`);
  return { ...config, kubeadmConfigPatches: [...(config.kubeadmConfigPatches ?? []), ...beside] };
}

/** The parts of a kubeadm patch that ours must not overwrite. */
export function patchesOf(text: string): z.infer<typeof patchSchema>[] {
  return [...parseAllDocuments(text, { prettyErrors: false })].flatMap((document) => {
    if (document.errors[0]) throw new Error(`the patch is not YAML: ${document.errors[0].message}`);
    const { data, error } = patchSchema.nullable().safeParse(document.toJS());
    if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
    return data ?? [];
  });
}

function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const suggest = (key = '') => `unknown field; the nearest is ${nearest(key, Object.keys(shape), 1).join()}`;
  return z
    .strictObject(shape, {
      error: (issue) => (issue.code === 'unrecognized_keys' ? suggest(issue.keys[0]) : undefined),
    })
    .partial();
}

function readText(file: string) {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UsageError(`--kind-config: cannot read ${file}: ${messageOf(error)}`);
  }
  return decodeText(bytes).replaceAll('\r\n', '\n');
}
