import { UsageError } from '../../../errors.ts';
import { programsIn } from './image/binaries.ts';
import { type BuiltRuntime, checkRuntime } from './image/containerd.ts';
import { buildsFromPackages } from './host/facts.ts';
import { resolveRelease } from './host/releases.ts';
import type { DriverDefinition } from '../driver-definition.ts';
import type { StartOptions } from '../types.ts';
import type { UserConfig } from '../user-config.ts';

/** A node's address and its pods' subnet are both numbered by one byte. */
const MAX_WORKERS = 200;
const IMAGE_NAME = /^[a-zA-Z0-9][\w.:/@-]*$/;
const GATE_NAME = /^[A-Z][A-Za-z0-9]*$/;

export interface ClusterChoices {
  /** A full version without the `v`, from `resolveRelease`. Absent when `image` or `binaries` decides it. */
  kubernetes?: string;
  image?: string;
  /** For nodes built from packages. Without it the release decides. */
  runtime?: BuiltRuntime;
  /** A folder of programs, Kubernetes' or the runtime's, that replace the nodes' own. */
  binaries?: string;
  featureGates?: Record<string, boolean>;
  loadImages?: string[];
  allowEgress?: boolean;
  /** Services, DNS, routes between nodes and a default StorageClass. */
  services?: boolean;
  /** They were asked for by name, so a cluster that cannot have them is an error. */
  requiresServices?: boolean;
  /** A kind configuration to merge with ours, and the file that it came from. */
  userConfig?: UserConfig;
  kindConfig?: string;
  /** A driver to be installed, and the file that it came from. */
  driver?: DriverDefinition;
  driverFile?: string;
}

export type ClusterRequest = ClusterChoices & StartOptions;

/** Throws a UsageError for what the user got wrong. Starts nothing. */
export function checkRequest(request: ClusterChoices & Pick<StartOptions, 'workers'>): void {
  const { kubernetes, image, runtime, binaries, workers, featureGates = {}, loadImages = [] } = request;
  if (!Number.isInteger(workers) || workers < 0 || workers > MAX_WORKERS) {
    throw new UsageError(`Expected from 0 to ${MAX_WORKERS} workers, got ${workers}`);
  }
  if (kubernetes !== undefined && image !== undefined) {
    throw new UsageError('--k8s and --image both choose the release; give one of them');
  }
  if (runtime !== undefined && image !== undefined) {
    throw new UsageError('--runtime is for nodes built from packages, and --image brings a runtime of its own');
  }
  if (kubernetes !== undefined) checkRuntime(runtime, resolveRelease(kubernetes));
  if (runtime !== undefined && !buildsFromPackages()) {
    throw new UsageError(
      '--runtime is for nodes built from packages, which needs root on Debian or Ubuntu, and micromamba. Official images bring a runtime of their own.',
    );
  }
  if (binaries !== undefined) programsIn(binaries);
  const badImage = [image, ...loadImages].find((name) => name !== undefined && !IMAGE_NAME.test(name));
  if (badImage !== undefined) throw new UsageError(`Expected an image such as example.com/app:1, got "${badImage}"`);
  const { kubeProxyMode = 'none' } = request.userConfig?.networking ?? {};
  if (kubeProxyMode !== 'none' && !request.services)
    throw new UsageError(`${request.kindConfig} sets kubeProxyMode, but there is a kube-proxy only with --services`);
  for (const [name, place] of Object.entries(request.driver?.install.images ?? {}))
    if (!IMAGE_NAME.test(name))
      throw new UsageError(`${place}: expected an image such as example.com/app:1, got ${JSON.stringify(name)}`);
  const inFile = request.userConfig?.featureGates ?? {};
  for (const [name, enabled] of Object.entries(featureGates)) {
    if (!GATE_NAME.test(name)) {
      throw new UsageError(`--feature-gates: expected a name such as SidecarContainers, got "${name}"`);
    }
    if (inFile[name] === !enabled) {
      throw new UsageError(`--feature-gates sets ${name}=${enabled}, but ${request.kindConfig} sets it to ${!enabled}`);
    }
  }
}
