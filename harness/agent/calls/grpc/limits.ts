// What a peer can make the agent hold. Each is far above what a kubelet or a runtime needs.

/** Twice the 16 MiB to which the kubelet and containerd keep. */
export const LARGEST_MESSAGE = 32 << 20;
/** A request's headers, both as it is sent and once it is decoded. */
export const LARGEST_HEADERS = 64 << 10;
export const MOST_CALLS = 10_000;
/** A path of field numbers, which is as deep as a message is ever read. */
export const DEEPEST_FIELD = 32;
/** That are read in one message, as the elements of a list are. */
export const MOST_FIELDS = 100_000;
