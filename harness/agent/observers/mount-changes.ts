// The kernel signals a change of the mount table as an exceptional condition on its file, which Node cannot wait for.
import { existsSync } from 'node:fs';

const PERL = '/usr/bin/perl';
/** The pause lets the mounts of one container's start pass as one change. */
const WAIT = String.raw`open my $table, '<', '/proc/self/mountinfo' or die $!; $| = 1; vec(my $mask, fileno $table, 1) = 1;
while (1) { select undef, undef, my $changed = $mask, undef; print "\n" or exit; select undef, undef, undef, 0.01 }`;

/** A program that prints a line at each change. findmnt parses the whole table each time, a quarter of a busy agent's cost. */
export const mountChanges = (): [string, ...string[]] =>
  existsSync(PERL) ? [PERL, '-e', WAIT] : ['findmnt', '--poll', '--noheadings', '--output', 'ACTION'];
