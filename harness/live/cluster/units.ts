// The systemd units of ours that every node has, and that a fault starts.

/** A logind that can reach no device. It never starts by itself. */
export const LOGIND_UNIT = 'kube-teardown-logind.service';
/** Loads the images, unless `IMAGES_LOADED` exists. */
export const IMAGES_UNIT = 'kube-teardown-images.service';
export const IMAGES_LOADED = '/var/lib/kube-teardown-images-loaded';
