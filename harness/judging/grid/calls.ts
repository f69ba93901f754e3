// What is known of each call that the agent records. Which of them a workload makes, and in what order, is for its history to say.

export interface CallTraits {
  /** The attacher's calls are CSI calls too, but no node has a part in them. */
  api: 'cri' | 'csi' | 'attach';
  phase: 'set-up' | 'teardown';
  /** The pod's object cannot go before it has been answered. */
  holdsPod: boolean;
  /** When the node is certain to have the volume mounted. */
  mounted: ('before' | 'after')[];
}

const THROUGHOUT: CallTraits['mounted'] = ['before', 'after'];

const CALLS = {
  ControllerPublishVolume: { api: 'attach', phase: 'set-up', holdsPod: true, mounted: [] },
  NodeStageVolume: { api: 'csi', phase: 'set-up', holdsPod: true, mounted: ['after'] },
  NodePublishVolume: { api: 'csi', phase: 'set-up', holdsPod: true, mounted: THROUGHOUT },
  RunPodSandbox: { api: 'cri', phase: 'set-up', holdsPod: true, mounted: THROUGHOUT },
  CreateContainer: { api: 'cri', phase: 'set-up', holdsPod: true, mounted: THROUGHOUT },
  StartContainer: { api: 'cri', phase: 'set-up', holdsPod: true, mounted: THROUGHOUT },
  StopContainer: { api: 'cri', phase: 'teardown', holdsPod: true, mounted: THROUGHOUT },
  StopPodSandbox: { api: 'cri', phase: 'teardown', holdsPod: true, mounted: THROUGHOUT },
  NodeUnpublishVolume: { api: 'csi', phase: 'teardown', holdsPod: true, mounted: THROUGHOUT },
  NodeUnstageVolume: { api: 'csi', phase: 'teardown', holdsPod: false, mounted: ['before'] },
  ControllerUnpublishVolume: { api: 'attach', phase: 'teardown', holdsPod: false, mounted: [] },
  RemoveContainer: { api: 'cri', phase: 'teardown', holdsPod: false, mounted: [] },
  RemovePodSandbox: { api: 'cri', phase: 'teardown', holdsPod: false, mounted: [] },
} satisfies Record<string, CallTraits>;

export type Method = keyof typeof CALLS;

export const METHODS = Object.keys(CALLS) as Method[];

export const traitsOf = (method: Method): CallTraits => CALLS[method];
