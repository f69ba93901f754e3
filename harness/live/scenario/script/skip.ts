/** Thrown by a script that finds that this release or host lacks what it needs. */
export class Skip extends Error {}
