import type { ProxyMode, UserConfig } from '../../user-config.ts';
import type { Engine } from '../host/engine.ts';
import type { NodeSource } from '../image/source.ts';

/** A request, with everything that it needs fetched and built. */
export interface Plan {
  engine: Engine;
  kind: string;
  agent: string;
  source: NodeSource;
  /** The versions of the API server and of the kubelet. */
  kubernetes: string;
  kubelet: string;
  workers: number;
  featureGates: Record<string, boolean>;
  loadImages: string[];
  /** A driver's image archives, and the paths at which every node has one folder of the host's. */
  archives?: string[];
  sharedFolders?: string[];
  allowEgress: boolean;
  services?: ServicesPlan;
  userConfig: UserConfig;
  settings: string[];
  /** Two plans with the same inputs make the same cluster, but for its size. */
  inputs: string;
}

export interface ServicesPlan {
  proxyMode: ProxyMode;
  /** A folder with kube-proxy and CoreDNS, unless the node image has them. */
  programs?: string;
  /** Nobody asked for them by name, and the image or the configuration, which is not ours, may rule them out. */
  isOptional: boolean;
}
