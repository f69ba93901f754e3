import { Redactor } from '../../agent/redactor.ts';

/**
 * Knows the value of every Secret that this process has seen. All text that comes from a cluster goes through it before
 * it is saved. There is one, as a cluster's logs are saved after its recording has ended.
 */
export const secrets = new Redactor();
