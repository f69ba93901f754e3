// What the harness and the add-ons in a node agree on.
import { AGENT_HOME } from '../paths.ts';

/** The harness writes it once the cluster has booted. */
export const ADD_ON_SETTINGS = `${AGENT_HOME}/services/add-ons.json`;
export const PROVISIONER = 'kube-teardown.test/local-folder';
export const STANDARD_CLASS = 'standard';
export const IS_DEFAULT_CLASS = 'storageclass.kubernetes.io/is-default-class';

export interface Access {
  server: string;
  /** In PEM. */
  ca: string;
  token: string;
}

export interface AddOnSettings extends Access {
  /** By node, the range that its pods' addresses come from. */
  podRanges: Record<string, string>;
}
