// The library: what a scenario or a list of known issues in another project needs.
export type { CallAction, GrpcCode } from './agent/protocol.ts';
export type { ClusterNode } from './cluster/types.ts';
export type { CallFault, CallFaultOptions } from './faults/calls.ts';
export type { Faults } from './faults/faults.ts';
export type { Fault } from './faults/inject.ts';
export type { BusyMount } from './faults/mounts.ts';
export type { KnownIssue } from './judge/known-issue.ts';
export type { InvariantId, Result, Results, Verdict, Violation } from './judge/results.ts';
export { scenario, Skip, type Scenario, type ScenarioContext, type ScenarioDefinition } from './scenario/scenario.ts';
export type { Namespace } from './workloads/namespace.ts';
export type { Pod } from './workloads/pod.ts';
export type { PodOptions } from './workloads/pods.ts';
export type { Volume } from './workloads/volume.ts';
