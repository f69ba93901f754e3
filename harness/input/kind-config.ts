// Reads the user's kind configuration as kind would, and refuses what cannot be merged with ours.
// kind lets the field decide what a word means, so `1.10` and `007` are text in a label, and `yes` is true in a gate.
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { UsageError } from '../errors.ts';
import type { KubeadmPatch, UserConfig } from '../live/cluster/user-config.ts';
import { boolean, checked, converted, leftOutIfNull, mapping, text, textByName } from './fields.ts';
import { type Piped, readUserFile } from './user-file.ts';
import { parseYaml, withoutNulls } from './yaml.ts';

const KUBEADM_KINDS = ['ClusterConfiguration', 'InitConfiguration', 'JoinConfiguration', 'KubeletConfiguration'];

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
  kubeadmConfigPatches: z.array(converted(patchOf)),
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
    kubeProxyMode: z.enum(['iptables', 'nftables', 'none'], 'expected iptables, nftables or none'),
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
