// Every sidecar of kubernetes-csi is told of its driver's socket in the same way, and that is how a socket is found
// which the kubelet never hears of, as a controller's in an emptyDir.
import { basename, dirname, join, relative } from 'node:path';
import { isWithin } from '../../observers/mount-table.ts';
import { bytesAt, EMPTY, repeated, stringAt } from '../grpc/protobuf.ts';

const ADDRESS = /(?:^|\s)--?csi-address[=\s]+["']?(?:unix:(?:\/\/)?)?([^\s"']+)/;
const DEFAULT_ADDRESS = '/run/csi/socket';
/** Those without which no volume is made, attached or detached. */
const OF_CONTROLLER = /attacher|provisioner/;
const VARIABLE = /\$\{?(\w+)\}?/g;

// The numbers are those of ContainerConfig in cri-api's api.proto.
const CONFIG = [2];
const CONTAINER = { name: [1, 1], command: 3, args: 4, envs: 6, mounts: 7 };

/** What a container was told to run. None of it is kept. */
export interface Launch {
  name: string;
  args: string[];
  env: Map<string, string>;
  mounts: { inside: string; onNode: string }[];
}

export interface Sidecar {
  /** Its path on the node. */
  socket: string;
  ofController: boolean;
}

export function sidecarOf({ name, args, env, mounts }: Launch): Sidecar | undefined {
  const ofController = OF_CONTROLLER.test(`${name} ${basename(args[0] ?? '')}`);
  const given = ADDRESS.exec(args.join(' '))?.[1]?.replaceAll(VARIABLE, (_, key: string) => env.get(key) ?? '');
  const address = given?.replace(/^unix:(\/\/)?/, '') ?? (ofController ? DEFAULT_ADDRESS : '');
  const [innermost] = mounts
    .filter(({ inside }) => isWithin(dirname(address), inside.replace(/(?<=.)\/+$/, '')))
    .sort((a, b) => b.inside.length - a.inside.length);
  if (!innermost || (given === undefined && innermost.inside.replace(/\/+$/, '') !== dirname(address)))
    return undefined;
  return { socket: join(innermost.onNode, relative(innermost.inside, address)), ofController };
}

export function launchInCreateContainer(request: Buffer): Launch {
  const config = bytesAt(request, CONFIG) ?? EMPTY;
  const pairs = (number: number) =>
    repeated(config, number).map((pair) => [stringAt(pair, [1]), stringAt(pair, [2])] as const);
  return {
    name: stringAt(config, CONTAINER.name),
    args: [...repeated(config, CONTAINER.command), ...repeated(config, CONTAINER.args)].map(String),
    env: new Map(pairs(CONTAINER.envs)),
    mounts: pairs(CONTAINER.mounts).map(([inside, onNode]) => ({ inside, onNode })),
  };
}
