// A third party's CSI driver, as its file describes it. Paths are absolute.
import type { V1StorageClass } from '@kubernetes/client-node';

/** Kubernetes' names for the capabilities that decide what is run. */
export const DECLARED = ['block', 'multipods', 'readWriteOncePod', 'singleNodeVolume'] as const;

export interface DriverDefinition {
  /** As it was typed. */
  file: string;
  /** Only a name to show, if the StorageClass has another provisioner. */
  name: string;
  /** The class itself, or the name of one that the installation makes. */
  storageClass: V1StorageClass | string;
  size: string;
  accessModes: string[];
  declared: Partial<Record<(typeof DECLARED)[number], boolean>>;
  nodeSelectors: Record<string, string>;
  install: {
    /** Those in the engine, with the place in the file that names each. */
    images: Record<string, string>;
    archives: string[];
    /** Each is one folder of the host's, which every node has at that path. */
    sharedFolders: string[];
    manifests: { apiVersion: string; kind: string; metadata: { name: string; namespace?: string } }[];
    command?: string[];
    folder: string;
    timeoutMs: number;
  };
}
