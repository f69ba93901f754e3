// The user's kind configuration, once it has been checked. Only what ours is merged with is spelled out.

export interface KubeadmPatch {
  /** It goes to kind as it was typed. */
  text: string;
  /** The lists in it that our patches must not overwrite. */
  documents: { kind: string; skipPhases?: string[]; apiServer?: { extraVolumes?: { mountPath: string }[] } }[];
}

export interface UserNode {
  role?: 'control-plane' | 'worker';
  labels?: Record<string, string>;
  extraMounts?: { hostPath: string; containerPath: string }[];
  kubeadmConfigPatches?: KubeadmPatch[];
}

export type ProxyMode = 'iptables' | 'nftables' | 'none';

export interface UserConfig {
  nodes?: UserNode[];
  networking?: { kubeProxyMode?: ProxyMode };
  featureGates?: Record<string, boolean>;
  kubeadmConfigPatches?: KubeadmPatch[];
}
