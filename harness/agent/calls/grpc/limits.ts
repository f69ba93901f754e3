// What a peer can make the agent hold. Each is far above what a kubelet or a runtime needs.

/** Twice the 16 MiB to which the kubelet and containerd keep. */
export const LARGEST_MESSAGE = 32 << 20;
/** One block of headers, both as it is sent and once it is decoded. */
export const LARGEST_HEADERS = 1 << 20;
export const MOST_CALLS = 10_000;
/** What has been written to a connection and not read by its peer. */
export const LARGEST_BACKLOG = 2 * LARGEST_MESSAGE;
/** A path of field numbers, which is as deep as a message is ever read. */
export const DEEPEST_FIELD = 32;
/** That are read in one message, as the elements of a list are. */
export const MOST_FIELDS = 100_000;
