// What the harness can ask of a node's agent: a POST to /NAME on its control socket, with JSON both ways.
import type { Cursor, Page } from './spool-pages.ts';

/** In the order of their numbers. */
export const GRPC_CODES = [
  'OK',
  'Canceled',
  'Unknown',
  'InvalidArgument',
  'DeadlineExceeded',
  'NotFound',
  'AlreadyExists',
  'PermissionDenied',
  'ResourceExhausted',
  'FailedPrecondition',
  'Aborted',
  'OutOfRange',
  'Unimplemented',
  'Internal',
  'Unavailable',
  'DataLoss',
  'Unauthenticated',
] as const;
export type GrpcCode = (typeof GRPC_CODES)[number];

export type CallAction =
  /** Answers in the callee's place. `OK` gives an empty message. */
  | { do: 'answer'; code: GrpcCode; message?: string }
  | { do: 'delay'; ms: number }
  /** Until the rule is disarmed. */
  | { do: 'hold' }
  /** Sets one field, named by its path of field numbers: of the request `before`, and of the response `after`. */
  | { do: 'rewrite'; field: number[]; value: number | string };

export interface CallRule {
  id: string;
  /** Such as `StopContainer` or `NodeStageVolume`. */
  methods: string[];
  /** By name, so that a rule can be armed before the pod exists. */
  pod?: { namespace: string; name: string; uid?: string };
  volume?: string;
  /** How another's driver knows that volume, if not by its name. */
  handle?: string;
  /** Narrows it to the attaches and detaches for the node that the driver calls so. They come to the controller's node. */
  nodeId?: string;
  /** Before or after the call takes effect. */
  when: 'before' | 'after';
  action: CallAction;
  /** It catches only this many calls. */
  times?: number;
  /** It lies dormant until a call of this method, for the same pod or volume, has taken effect. */
  following?: string;
}

export interface CniRule {
  id: string;
  /** An ADD fails once the address has been allocated; a DEL fails before it is freed. */
  command: 'ADD' | 'DEL';
  pod: { namespace: string; name: string };
}

type Nothing = Record<string, never>;

export interface AgentCalls {
  /** Runs a program in the node, at far less cost than through the engine. A failure is a result, not an error. */
  run(request: { argv: string[]; input?: string; timeoutMs?: number }): {
    exitCode: number;
    stdout: string;
    stderr: string;
  };
  /** Reports all that the node has, ending with a `census` event. Gives the number of the report's first event. */
  census(request: Nothing): { seq: number };
  /** Of an agent in a pod: the next page of its spool, its monotonic time, and a name for this boot of its node. */
  read(request: { from?: Cursor }): Page & { now: number; boot: string };
  /** Keeps these values of Secrets out of the reports, until the agent ends. */
  conceal(request: { values: string[] }): void;
  /** Makes the disk's device file and, given a WWN, its Fibre Channel link. They come back after a reboot. */
  presentDisk(request: { path: string; device: string; wwn?: string; block?: boolean }): void;
  withdrawDisk(request: { wwn: string }): void;
  arm(rule: CallRule): void;
  armCni(rule: CniRule): void;
  /** Removes a rule of either kind, or with no id every rule, and lets the calls that it holds go on. */
  disarm(request: { id?: string }): void;
  /** Stopping drops the CSI driver's sockets and connections as a crash would; starting registers it again. */
  setDriver(request: { running: boolean }): void;
  /** From now on, through restarts and reboots, the calls of other CSI drivers are recorded and can be caught too. */
  proxyDrivers(request: Nothing): void;
}

export type AgentClient = {
  [Name in keyof AgentCalls]: (request: Parameters<AgentCalls[Name]>[0]) => Promise<ReturnType<AgentCalls[Name]>>;
};
