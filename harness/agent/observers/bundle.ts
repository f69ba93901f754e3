import * as z from 'zod/mini';
import { parseJson } from '../json.ts';
import { cgroupFolder, podOfCgroup } from './cgroups.ts';

/** What the runtime was told to run. */
export interface Bundle {
  pod: string;
  /** A sandbox has none. */
  name: string | undefined;
  /** The pod's `namespace/name`. */
  podName: string;
  /** Within the hierarchy. */
  cgroup: string;
  rawDevices: string[];
}

const device = z.object({ type: z.string(), major: z.number(), minor: z.number() });
const deviceRule = z.object({ allow: z.boolean(), type: z.optional(z.string()), major: z.optional(z.number()) });
const ociSpec = z.object({
  annotations: z.optional(z.record(z.string(), z.string())),
  linux: z.object({
    cgroupsPath: z.string(),
    devices: z.optional(z.array(device)),
    resources: z.optional(z.object({ devices: z.nullish(z.array(deviceRule)) })),
  }),
});

const CRI = 'io.kubernetes.cri';

/** Reads a task's config.json. Gives nothing while it is half written, or if the task belongs to no pod. */
export function parseBundle(text: string): Bundle | undefined {
  const spec = parseJson(ociSpec, text);
  if (!spec) return undefined;
  const {
    annotations = {},
    linux: { cgroupsPath, devices = [], resources },
  } = spec;
  const pod = podOfCgroup(cgroupsPath);
  if (!pod) return undefined;
  // A privileged container is given every device of the node, which says nothing about what it uses.
  const privileged = resources?.devices?.some(
    ({ allow, type = 'a', major = -1 }) => allow && type === 'a' && major === -1,
  );
  return {
    pod,
    name: annotations[`${CRI}.container-name`],
    podName: `${annotations[`${CRI}.sandbox-namespace`]}/${annotations[`${CRI}.sandbox-name`]}`,
    cgroup: cgroupFolder(cgroupsPath),
    rawDevices: privileged ? [] : devices.filter(({ type }) => type === 'b').map((d) => `${d.major}:${d.minor}`),
  };
}
