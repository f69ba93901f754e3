// What the judge reads in a log line. Were a Secret's value, such as "default" or "failed", taken out of these, a
// finding would be lost. They are Kubernetes' and systemd's own words, or names that the history holds anyway.
export const DECISIVE_WORDS = new RegExp(
  [
    /\bpod="[a-z0-9-]+\/[a-z0-9.-]+"|(?:pod(?:Name|ID)="?|pod\.UID )[0-9a-f-]+|volume\.?SpecName[= ]"?[\w.-]+/,
    /Failed to delete pod|pod not found|Error syncing pod|KillContainerError|code = NotFound/,
    /Could not construct volume information|UnmountVolume\.TearDown failed|umount: | is busy/,
    /Operation for "\{volumeName:kubernetes\.io\/csi\/\S+ podName:[0-9a-f-]*|\}" failed/,
    // A driver's own Secret often holds its name.
    /UnmountDevice succeeded for volume|\(UniqueName: \\?"kubernetes\.io\/csi\/[^\s\\"]+|kubernetes\.io\/csi\/[\w.-]+\//,
    /dial unix|(?:\.sock)?: connect:/,
    /error processing PVC [\w./-]+|failed to fetch PV|is being deleted|not found in the list of registered CSI drivers/,
    /orphaned pod \\?"[0-9a-f-]+|failed to rmdir\(\) subpath|not a directory|(?:occurred when )?trying to remove the volumes dir/,
    /container finished"|exitCode=137|OOM killer|oom-kill|\b[Kk]ubelet\b/,
    /[Cc]ontainer [a-z0-9-]+ failed (?:liveness|startup) probe|SyncLoop \(probe\)" probe="\w+" status="unhealthy"/,
    /[Ee]viction manager: [a-z() ]+|resourceName="[a-z-]+"|Preempting pod|\bpods=\["?[a-z0-9-]+\/[a-z0-9.-]+/,
    /Shutdown manager [a-z ]+|SyncLoop (?:ADD|REMOVE)" source="\w+"|low on resource: [a-z-]+/,
    /^Stopping |code=killed, status=\d+\/[A-Z]+|Deactivated successfully|: Succeeded/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
