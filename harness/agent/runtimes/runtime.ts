/** All that the agent must know of a container runtime. */
export interface Runtime {
  /** Of its process, and of its systemd unit. */
  name: string;
  /** Where it serves the CRI. */
  socket: string;
  /** All that it keeps and mounts is below these. */
  folders: string[];
  /** The commands of the processes that it runs beside a container, or to start one. */
  helpers: RegExp;
  /** Holds a folder for each container and sandbox, named by its id, for at least as long as its root file system is mounted. */
  bundles: string;
  /** Within that folder: the OCI configuration, and the pid of the first process once that is set up. */
  specFile: string;
  pidFile: string;
  /** From the OCI annotations: the container's name, which a sandbox lacks, and its sandbox's id. */
  names(annotations: Record<string, string>): { name: string | undefined; sandbox: string | undefined };
  /** What else it makes for a container or a sandbox, under names that do not show whose it is. */
  pathsOf(spec: {
    name: string | undefined;
    sandbox: string | undefined;
    root: string;
    namespaces: string[];
  }): string[];
  /** What it writes in a sandbox's firewall rules, if that is neither the sandbox's id nor the pod's uid. */
  ruleMark?(sandbox: string): string;
  /** Holds a folder for each sandbox, named by its id, until RemovePodSandbox. */
  sandboxes: string;
  /** If containers have folders there too, each with its `specFile`: which are sandboxes, by the OCI annotations. */
  isSandbox?(annotations: Record<string, string>): boolean;
  /** Each holds files or folders that are named by the id of a container or a sandbox, until that is removed. */
  records: string[];
  /** Where a container's parent leaves the exit code that it got: in a file below a folder that the id names, or in the journal. */
  reaped: { folder: string; file: string } | { inLine(text: string): { id: string; exitCode: number } | undefined };
  /** Where it pins the network namespaces of sandboxes, and how their names differ from anyone else's. */
  netns: { folders: string[]; name: RegExp };
  /** The files that it and its shims have open for a client of exec or attach. */
  sessionFile: RegExp;
  /** If it keeps a sandbox's pinned namespaces open: their paths, capturing the name of its network namespace. */
  openPin?: RegExp;
  /** Its journal lines. `place` captures the word that tells one kind of line from another. */
  log: { crash: RegExp; error: RegExp; place: RegExp };
}
