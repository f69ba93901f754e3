import { basename } from 'node:path';
import * as z from 'zod/mini';
import { type Sidecar, sidecarOf } from '../calls/plugins/sidecar.ts';
import { parseJson } from '../json.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { cgroupFolder, podOfCgroup } from './cgroups.ts';

/** What the runtime was told to run. */
export interface Bundle {
  pod: string;
  /** A sandbox has none. */
  name: string | undefined;
  /** The id of the sandbox that it is, or is in. */
  sandbox: string | undefined;
  /** What the runtime has made for it outside the folders that bear its id. */
  paths: string[];
  /** Within the hierarchy. */
  cgroup: string;
  rawDevices: string[];
  /** The name under which a sandbox's network namespace is pinned. */
  netns: string | undefined;
  /** The file on the node that it has at its terminationMessagePath. */
  messageFile?: string;
  /** If it is a CSI driver's. */
  sidecar?: Sidecar;
}

const MESSAGE_FILE = /\/pods\/([^/]+)\/containers\/[^/]+\/[0-9a-f]{8}$/;

const texts = z.nullish(z.array(z.string()));
const device = z.object({ type: z.string(), major: z.number(), minor: z.number() });
const deviceRule = z.object({ allow: z.boolean(), type: z.optional(z.string()), major: z.optional(z.number()) });
const ociSpec = z.object({
  annotations: z.optional(z.record(z.string(), z.string())),
  root: z.nullish(z.object({ path: z.string() })),
  process: z.optional(z.object({ args: texts, env: texts })),
  mounts: z.nullish(z.array(z.object({ destination: z.string(), source: z.optional(z.string()) }))),
  linux: z.object({
    cgroupsPath: z.string(),
    devices: z.optional(z.array(device)),
    namespaces: z.optional(z.array(z.object({ type: z.string(), path: z.optional(z.string()) }))),
    resources: z.optional(z.object({ devices: z.nullish(z.array(deviceRule)) })),
  }),
});

/** Reads an OCI configuration. Gives nothing while it is half written, or if it belongs to no pod. */
export function parseBundle(text: string, runtime: Runtime): Bundle | undefined {
  const spec = parseJson(ociSpec, text);
  if (!spec) return undefined;
  const {
    annotations = {},
    linux: { cgroupsPath, devices = [], namespaces = [], resources },
  } = spec;
  const pod = podOfCgroup(cgroupsPath);
  if (!pod) return undefined;
  // A privileged container is given every device of the node, which says nothing about what it uses.
  const privileged = resources?.devices?.some(
    ({ allow, type = 'a', major = -1 }) => allow && type === 'a' && major === -1,
  );
  const netns = basename(namespaces.find(({ type }) => type === 'network')?.path ?? '');
  const names = runtime.names(annotations);
  const sidecar = sidecarOf({
    name: names.name ?? '',
    args: spec.process?.args ?? [],
    env: new Map(spec.process?.env?.map((each) => [each.split('=', 1)[0]!, each.slice(each.indexOf('=') + 1)])),
    mounts: (spec.mounts ?? []).map(({ destination, source = '' }) => ({ inside: destination, onNode: source })),
  });
  const messageFile = spec.mounts?.find(({ source = '' }) => MESSAGE_FILE.exec(source)?.[1] === pod)?.source;
  return {
    pod,
    ...names,
    paths: runtime.pathsOf({
      ...names,
      root: spec.root?.path ?? '',
      namespaces: namespaces.flatMap(({ path }) => path ?? []),
    }),
    ...(messageFile && { messageFile }),
    ...(sidecar && { sidecar }),
    netns: runtime.netns.name.test(netns) ? netns : undefined,
    cgroup: cgroupFolder(cgroupsPath),
    rawDevices: privileged ? [] : devices.filter(({ type }) => type === 'b').map((d) => `${d.major}:${d.minor}`),
  };
}
