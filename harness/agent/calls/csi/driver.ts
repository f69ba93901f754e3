// The driver's two sockets: its own, and the one by which the kubelet finds it.
import { CSI_DRIVER, driverSockets } from '../../paths.ts';
import { type Incoming, listen, type Listener, receive, send } from '../grpc/listen.ts';
import { field, numberAt, stringAt } from '../grpc/protobuf.ts';
import { GrpcError, success, unframe } from '../grpc/reply.ts';
import { createServices, type ServiceOptions } from './services.ts';

// From the kubelet's pluginregistration/v1/api.proto.
const INFO = { type: 1, name: 2, endpoint: 3, supportedVersions: 4 };
const STATUS = { registered: 1, error: 2 };
const REGISTER_AGAIN_MS = 1000;

/** Gives the switch that starts and stops the driver. It begins stopped. */
export function createDriver(kubeletRoot: string, options: ServiceOptions): (running: boolean) => Promise<void> {
  const { endpoint, registration } = driverSockets(kubeletRoot);
  const services = createServices(options);
  let serving: Listener | undefined;
  let registering: Listener | undefined;
  let last = Promise.resolve();

  const start = async () => {
    // The kubelet calls the driver as soon as the registration socket appears.
    serving ??= await listen(endpoint, services);
    registering ??= await listen(registration, (incoming) => register(incoming, endpoint, onRefusal));
  };
  const stop = async () => {
    await Promise.all([registering?.close(), serving?.close()]);
    serving = registering = undefined;
  };
  const queue = (work: () => Promise<void>) => (last = last.catch(() => {}).then(work));
  const registerAgain = async () => {
    if (!registering) return;
    await registering.close();
    registering = undefined;
    await start();
  };
  // A kubelet that is refused by the API server, as while it joins, tries again only when the socket is made anew.
  function onRefusal() {
    setTimeout(() => void queue(registerAgain).catch(console.error), REGISTER_AGAIN_MS).unref();
  }
  return (running) => queue(running ? start : stop);
}

async function register({ service, method, stream }: Incoming, endpoint: string, onRefusal: () => void): Promise<void> {
  const body = await receive(stream);
  if (!body) return;
  const name = `${service}/${method}`;
  if (name === 'pluginregistration.Registration/GetInfo') {
    const info = [
      field(INFO.type, 'CSIPlugin'),
      field(INFO.name, CSI_DRIVER),
      field(INFO.endpoint, endpoint),
      field(INFO.supportedVersions, '1.0.0'),
    ];
    return send(stream, success(Buffer.concat(info)));
  }
  if (name !== 'pluginregistration.Registration/NotifyRegistrationStatus') {
    throw new GrpcError('Unimplemented', `${CSI_DRIVER} has no ${name}`);
  }
  const status = unframe(body);
  if (!numberAt(status, [STATUS.registered])) {
    console.error(`The kubelet did not register ${CSI_DRIVER}: ${stringAt(status, [STATUS.error])}`);
    onRefusal();
  }
  send(stream, success());
}
