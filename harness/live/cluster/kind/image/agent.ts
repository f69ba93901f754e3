// The image of the agent that runs as a pod: this host's Node, shell, nsenter and sleep, and the agent itself.
import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { CONTROL_SOCKET, EXCHANGE, POD_COMMAND, AGENT_HOME, POD_NODE, POD_RELAY } from '../../../../agent/paths.ts';
import { EnvironmentError } from '../../../../errors.ts';
import { agentBundle, toolVersion } from '../../../../package.ts';
import { onPath } from '../../../host/path.ts';
import { librariesOf } from '../host/files.ts';
import { writeImageArchive } from './archive.ts';

export const AGENT_IMAGE = `kube-teardown-agent:${toolVersion}`;

const TOOLS = ['sh', 'nsenter', 'sleep'];

/** Carries one connection to the control socket, and ends with either side. */
const RELAY = `const socket = require('node:net').connect('${EXCHANGE}/${CONTROL_SOCKET}');
socket.on('error', ({ code }) => console.error('the agent is not running (' + code + ')'));
socket.on('close', () => process.stdin.destroy());
process.stdin.pipe(socket).pipe(process.stdout);
`;

/**
 * The shell stays in the container, and the agent reaches the image's files through that one's root. A DaemonSet starts
 * again whatever exits, so an agent that has stopped for good leaves its container asleep.
 */
const launcher = (loader: string | undefined) => `image=/proc/$$/root
trap 'kill $!; wait $!; exit 0' TERM INT
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin nsenter --target 1 --mount -- \\
  ${loader ? `$image${loader} --library-path $image/lib:$image/lib64 ` : ''}$image${POD_NODE} \\
  --max-semi-space-size=2 --single-threaded-gc --preserve-symlinks-main $image${AGENT_HOME}/agent.cjs pod $image${EXCHANGE} &
wait $! || exit
exec sleep 2147483647
`;

export async function writeAgentImage(archive: string): Promise<void> {
  if (process.platform !== 'linux')
    throw new EnvironmentError("The image is made of this host's programs, so it must be Linux");
  const { loader, shared } = await librariesOf(process.execPath);
  if (shared.some((library) => basename(library).startsWith('libnode')))
    throw new EnvironmentError(
      `${process.execPath} loads parts of itself from this host's folders. Run agent-image with a Node from nodejs.org`,
    );
  const tools = TOOLS.map((name) => {
    const path = onPath(name);
    if (!path) throw new EnvironmentError(`The image needs this host's ${name}, which is not on the PATH`);
    return path;
  });
  await writeImageArchive(archive, {
    name: AGENT_IMAGE,
    program: process.execPath,
    as: basename(POD_NODE),
    others: tools,
    command: POD_COMMAND,
    texts: {
      [POD_COMMAND.at(-1)!]: launcher(loader),
      [POD_RELAY.at(-1)!]: RELAY,
      [`${AGENT_HOME}/agent.cjs`]: await readFile(agentBundle, 'utf8'),
    },
  });
}
