const LARGEST_UINT32 = 2 ** 32 - 1;

/** The protocol's 64 KiB would need hundreds of round trips for a large list. */
export const WINDOW_BYTES = 1 << 20;

/**
 * Node's guards against hostile peers count over a session's whole life, and ours last for days between two trusted
 * daemons. Node 20 ignores the two about resets: there, 1,000 cancellations in a burst make the client reconnect.
 */
export const SESSION_OPTIONS = {
  maxSessionMemory: LARGEST_UINT32,
  maxSessionInvalidFrames: LARGEST_UINT32,
  maxSessionRejectedStreams: LARGEST_UINT32,
  maxSendHeaderBlockLength: 1 << 20,
  streamResetBurst: 1_000_000,
  streamResetRate: 1_000_000,
  settings: { initialWindowSize: WINDOW_BYTES },
};
