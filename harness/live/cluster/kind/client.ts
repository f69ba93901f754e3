/** The library takes most of a second to load, which nothing should wait for until it has a cluster to talk to. */
export const loadClient = () => import('@kubernetes/client-node');
