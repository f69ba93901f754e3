// Every fault. A key in kebab case, such as `kill-node`, is the fault's name.
import type { RunningScript } from '../script/running-script.ts';
import { cordon, drain, label, markOutOfService, taintNoExecute } from './administration.ts';
import {
  catchCalls,
  failCni,
  failingDetach,
  failingDriver,
  failingStops,
  failingUnmounts,
  slowCalls,
} from './calls.ts';
import { kill, pause, restart, restartControllerManager, stop, useOlderKubelet } from './daemons.ts';
import { registerDeadApiService } from './dead-api-service.ts';
import type { FaultDefinition } from './definition.ts';
import { killDriver, killDriverController, stopDriver, stopDriverController } from './driver.ts';
import { inject } from './inject.ts';
import { killNode } from './kill-node.ts';
import { killSandbox } from './kill-sandbox.ts';
import { loseMounts } from './lose-mounts.ts';
import { configureKubelet } from './kubelet-configuration.ts';
import { holdMountBusy, mountBehindKubernetes, truncateVolumeData } from './mounts.ts';
import { partition } from './partition.ts';
import { restore } from './restore.ts';
import { enableGracefulShutdown, rebootNode, shutDownNode } from './shutdown.ts';

/** A script has these under `faults`. */
export const FOR_SCRIPTS = {
  stopKubelet: stop('kubelet'),
  pauseKubelet: pause('kubelet'),
  restartKubelet: restart('kubelet'),
  killKubelet: kill('kubelet'),
  useOlderKubelet,
  configureKubelet,
  stopRuntime: stop('containerd'),
  pauseRuntime: pause('containerd'),
  restartRuntime: restart('containerd'),
  killRuntime: kill('containerd'),
  partition,
  killNode,
  shutDownNode,
  rebootNode,
  enableGracefulShutdown,
  markOutOfService,
  taintNoExecute,
  killSandbox,
  holdMountBusy,
  mountBehindKubernetes,
  truncateVolumeData,
  loseMounts,
  catchCalls,
  failCni,
  failingDriver,
  stopDriver,
  killDriver,
  stopDriverController,
  killDriverController,
  restartControllerManager,
  registerDeadApiService,
};

export const FAULTS: Record<string, FaultDefinition> = {
  ...FOR_SCRIPTS,
  // A script has these under `nodes`.
  cordon,
  drain,
  label,
  // A script would give `catchCalls` these rules itself.
  slowCalls,
  failingStops,
  failingUnmounts,
  failingDetach,
  // Only cleaning up does this.
  restore,
};

type Bound<Table> = {
  [Key in keyof Table]: Table[Key] extends FaultDefinition<infer Args, infer Handle>
    ? (...args: Args) => Promise<Handle>
    : never;
};

/** Every fault that a script can inject. Each returns once it has seen its effect. */
export type Faults = Bound<typeof FOR_SCRIPTS>;

export const faultsFor = (script: RunningScript): Faults =>
  Object.fromEntries(
    Object.keys(FOR_SCRIPTS).map((key) => [key, (...args: never) => inject(script, FAULTS[key]!, ...args)]),
  ) as Faults;
