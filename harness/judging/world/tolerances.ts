// How far apart two observers may be on the time of one happening. These are the observers' limits, not Kubernetes'.

/** Between two reports from nodes, which share a clock and look every 100 ms. */
export const NODE_LAG = 500;
/** Between an API event, which has the time of its receipt, and anything else. */
export const API_LAG = 2000;
/** Between a `use` and anything else, as processes are searched once a second. */
export const USE_LAG = 2000;
/** The most by which a starved host makes an observer later still. */
export const LONGEST_OBSERVER_DELAY = 5000;
/** How much later than these allow for an agent that runs as a pod may be, as it looks half as often. */
export const POD_AGENT_LAG = 2000;
/** A watch of the API that is unheard for longer than this has a gap. Short of that, its events are only late. */
export const LONGEST_API_OUTAGE = 5000;
