// grpc-js as an independent peer, with messages encoded by protobufjs from the schemas in this folder.
import { join } from 'node:path';
import * as grpc from '@grpc/grpc-js';
import { loadSync, type ServiceDefinition } from '@grpc/proto-loader';

export type Message = Record<string, unknown>;
export type Defer = (cleanUp: () => unknown) => void;

const UNLIMITED = { 'grpc.max_receive_message_length': -1, 'grpc.use_local_subchannel_pool': 1 };
const schemas = loadSync(
  ['cri.proto', 'csi.proto', 'registration.proto'].map((name) => join(import.meta.dirname, name)),
  { keepCase: true, longs: Number },
);

/** `as` serves the same methods under another name, as CRI's two versions do. */
export function service(name: string, as = name): ServiceDefinition {
  const methods = Object.entries(schemas[name] as ServiceDefinition);
  return Object.fromEntries(methods.map(([key, method]) => [key, { ...method, path: `/${as}/${key}` }]));
}

export function dial(defer: Defer, socket: string, definition: ServiceDefinition) {
  const client = new grpc.Client(`unix://${socket}`, grpc.credentials.createInsecure(), UNLIMITED);
  defer(() => client.close());
  const codec = (method: string) => {
    const { path, requestSerialize, responseDeserialize } = definition[method]!;
    return [path, requestSerialize, responseDeserialize as (bytes: Buffer) => Message] as const;
  };
  return {
    /** Never rejects. */
    call(method: string, request: Message = {}, callOptions: grpc.CallOptions = {}, metadata = new grpc.Metadata()) {
      let call!: grpc.ClientUnaryCall;
      const result = new Promise<{ code: string; details?: string; response?: Message; trailers?: grpc.Metadata }>(
        (resolve) => {
          call = client.makeUnaryRequest(...codec(method), request, metadata, callOptions, (error, response) =>
            resolve({
              code: grpc.status[error?.code ?? 0],
              details: error?.details,
              response,
              trailers: error?.metadata,
            }),
          );
        },
      );
      return Object.assign(result, { cancel: () => call.cancel() });
    },
    watch: (method: string) => client.makeServerStreamRequest(...codec(method), {}),
    chat: (method: string) => client.makeBidiStreamRequest(...codec(method)),
  };
}

export async function serve(
  socket: string,
  definitions: ServiceDefinition[],
  handlers: grpc.UntypedServiceImplementation,
) {
  const server = new grpc.Server(UNLIMITED);
  for (const definition of definitions) server.addService(definition, handlers);
  await new Promise((resolve, reject) =>
    server.bindAsync(`unix://${socket}`, grpc.ServerCredentials.createInsecure(), (error) =>
      error ? reject(error) : resolve(undefined),
    ),
  );
  return server;
}
