// The library: what a scenario or a list of known issues in another project needs.
import { registerIfUnderUvu } from './cli/uvu.ts';
import { type Scenario, type ScenarioDefinition, withDefaults } from './live/scenario/scenario.ts';

export type { CallAction, GrpcCode } from './agent/protocol.ts';
export type { ClusterNode } from './live/cluster/types.ts';
export type { CallFault, CallFaultOptions } from './live/scenario/faults/calls.ts';
export type { Faults } from './live/scenario/faults/table.ts';
export type { Fault } from './live/scenario/faults/definition.ts';
export type { BusyMount } from './live/scenario/faults/mounts.ts';
export { UNREPORTED, type KnownIssue } from './judging/judge/known-issue.ts';
export type { Waiver } from './judging/judge/waiver.ts';
export type { InvariantId, Result, Results, Verdict, Violation } from './judging/judge/results.ts';
export type { Scenario, ScenarioContext, ScenarioDefinition } from './live/scenario/scenario.ts';
export { Skip } from './live/scenario/script/skip.ts';
export type { ExpectOptions } from './live/scenario/expect.ts';
export type { Manifests } from './live/scenario/manifests.ts';
export type { Namespace } from './live/scenario/namespace.ts';
export type { Pod } from './live/scenario/workloads/pod.ts';
export type { PodOptions } from './live/scenario/workloads/pods.ts';
export type { Capability } from './live/scenario/script/capabilities.ts';
export type { Volume } from './live/scenario/storage/volume.ts';

export function scenario<const Count extends number>(definition: ScenarioDefinition<Count>): Scenario {
  const complete = withDefaults(definition);
  registerIfUnderUvu(complete);
  return complete;
}
