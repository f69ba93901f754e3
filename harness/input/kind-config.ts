// Reads the user's kind configuration as kind would, and refuses what cannot be merged with ours.
// kind lets the field decide what a word means, so `1.10` and `007` are text in a label, and `yes` is true in a gate.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { nearest } from '../judging/nearest.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import type { KubeadmPatch, UserConfig } from '../live/cluster/user-config.ts';
import { type Piped, readUserFile } from './user-file.ts';
import { type Located, parseYaml, withoutNulls } from './yaml.ts';

const KUBEADM_KINDS = ['ClusterConfiguration', 'InitConfiguration', 'JoinConfiguration', 'KubeletConfiguration'];

const text = z.string();
const textByName = z.record(
  text,
  text.nullable().transform((value) => value ?? ''),
);
const boolean = z.stringbool({ truthy: ['true', 'yes', 'y', 'on'], falsy: ['false', 'no', 'n', 'off'] });
/** A leading zero makes it octal. */
const integer = text
  .regex(/^[-+]?\d/, 'expected a whole number')
  .transform((typed) => Number(typed.replaceAll('_', '').replace(/^0(?=[0-7]+$)/, '0o')))
  .pipe(z.int('expected a whole number'));

const patchSchema = z.looseObject({
  kind: text,
  skipPhases: leftOutIfNull(z.array(text)),
  apiServer: leftOutIfNull(z.looseObject({ extraVolumes: leftOutIfNull(z.array(z.looseObject({ mountPath: text }))) })),
});

const patchFields = {
  kubeadmConfigPatches: z.array(
    text.transform((typed, context) => {
      try {
        return patchOf(typed);
      } catch (error) {
        context.addIssue({ code: 'custom', message: messageOf(error) });
        return z.NEVER;
      }
    }),
  ),
  kubeadmConfigPatchesJSON6902: z.array(mapping({ group: text, version: text, kind: text, patch: text })),
};

const nodeSchema = mapping({
  role: z.enum(['control-plane', 'worker']),
  image: z.never('choose the image with --image'),
  labels: textByName,
  extraMounts: z.array(
    mapping(
      { readOnly: boolean, selinuxRelabel: boolean, propagation: text },
      {
        hostPath: text.refine(existsSync, { error: ({ input }) => `${String(input)} does not exist` }),
        containerPath: text,
      },
    ),
  ),
  extraPortMappings: z.array(
    mapping({ containerPort: integer, hostPort: integer, listenAddress: text, protocol: text }),
  ),
  ...patchFields,
});

const clusterSchema = mapping({
  kind: z.literal('Cluster'),
  apiVersion: z.literal('kind.x-k8s.io/v1alpha4'),
  name: text,
  nodes: z.array(nodeSchema).refine((nodes) => nodes.filter(({ role }) => role !== 'worker').length <= 1, {
    error: 'only one control-plane node is supported',
  }),
  networking: mapping({
    ipFamily: z.literal('ipv4', 'only ipv4 is supported'),
    apiServerPort: integer,
    apiServerAddress: text,
    podSubnet: z.literal('10.244.0.0/16', 'pod addresses always come from 10.244.0.0/16'),
    serviceSubnet: text,
    disableDefaultCNI: boolean.refine(Boolean, "kind's default CNI is always replaced"),
    kubeProxyMode: z.literal('none', 'these clusters have no kube-proxy'),
    dnsSearch: z.array(text),
  }),
  featureGates: z.record(text, boolean),
  runtimeConfig: textByName,
  ...patchFields,
  containerdConfigPatches: z.array(text),
  containerdConfigPatchesJSON6902: z.array(text),
});

/** The file holds one `kind: Cluster`. A kubeadm or kubelet document beside it is a patch, but deletes nothing. */
export function readUserConfig(file: string, piped?: Piped): UserConfig {
  let config: UserConfig | undefined;
  const beside: KubeadmPatch[] = [];
  for (const document of parseYaml(file, readUserFile(file, piped), 'as typed')) {
    const refuse = (cause: string) => new UsageError(`${document.placeOf(['kind'])}: ${cause}`);
    const kind = document.sourceOf(['kind']) ?? '';
    if (KUBEADM_KINDS.includes(kind)) {
      checked(patchSchema, document);
      beside.push(patchOf(withoutNulls(document.text)));
    } else if (kind !== 'Cluster')
      throw refuse(`expected kind: Cluster, or one of ${KUBEADM_KINDS.join(', ')}; got ${JSON.stringify(kind)}`);
    else if (config) throw refuse('a second Cluster; the file may have one');
    else config = checked(clusterSchema, document);
  }
  if (!config) throw new UsageError(`${file}:1: expected a document with kind: Cluster`);
  return { ...config, kubeadmConfigPatches: [...(config.kubeadmConfigPatches ?? []), ...beside] };
}

export function patchOf(typed: string): KubeadmPatch {
  const documents = parseYaml('patch', typed, 'YAML 1.1').map((document) => checked(patchSchema, document));
  return { text: typed, documents };
}

function checked<Value>(schema: z.ZodType<Value>, document: Located): Value {
  const { data, error } = schema.safeParse(document.value);
  if (!error) return data;
  const problems = error.issues.map((issue) => {
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    return plainLine(`${document.placeOf(path)}: ${path.join('.')}: ${issue.message}`);
  });
  throw new UsageError(problems.join('\n'));
}

function leftOutIfNull<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess((value) => value ?? undefined, schema.optional()).optional();
}

/** A key with nothing after it is one that was left out. */
function mapping<Optional extends Record<string, z.ZodType>, Required extends z.ZodRawShape = {}>(
  optional: Optional,
  required = {} as Required,
) {
  const fields = Object.entries(optional).map(([name, schema]) => [name, leftOutIfNull(schema)]);
  const shape = {
    ...(Object.fromEntries(fields) as { [Name in keyof Optional]: z.ZodOptional<Optional[Name]> }),
    ...required,
  };
  const suggest = (key = '') => `unknown field; the nearest is ${nearest(key, Object.keys(shape), 1).join()}`;
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? suggest(issue.keys[0]) : undefined),
  });
}
