// What the agent itself asks of a driver. None of it changes anything. The numbers are those of csi.proto, and of the
// kubelet's pluginregistration/v1/api.proto.
import { numberAt, repeated, stringAt } from '../grpc/protobuf.ts';
import type { Upstream } from '../grpc/upstream.ts';

const STAGE_UNSTAGE_VOLUME = 1;
const PUBLISH_UNPUBLISH_VOLUME = 2;
const ASK_AGAIN_MS = 2000;

const has = (response: Buffer, type: number) => repeated(response, 1).some((each) => numberAt(each, [1, 1]) === type);

export const askName = async (driver: Upstream) => stringAt(await driver.ask('csi.v1.Identity/GetPluginInfo'), [1]);

export const askNodeId = async (driver: Upstream) => stringAt(await driver.ask('csi.v1.Node/NodeGetInfo'), [1]);

export const askIfStages = async (driver: Upstream) =>
  has(await driver.ask('csi.v1.Node/NodeGetCapabilities'), STAGE_UNSTAGE_VOLUME);

export const askIfAttaches = async (driver: Upstream) =>
  has(await driver.ask('csi.v1.Controller/ControllerGetCapabilities'), PUBLISH_UNPUBLISH_VOLUME);

export async function askRegistration(registrar: Upstream) {
  const info = await registrar.ask('pluginregistration.Registration/GetInfo');
  return { type: stringAt(info, [1]), driver: stringAt(info, [2]), endpoint: stringAt(info, [3]) };
}

/** An answer that is asked for until it comes, though not so often as to fill the log of a driver that is not ready. */
export class Answer<Value> {
  value: Value | undefined;
  readonly #ask: (callee: Upstream) => Promise<Value>;
  #askedOf: Upstream | undefined;
  #againAt = 0;

  constructor(ask: (callee: Upstream) => Promise<Value>) {
    this.#ask = ask;
  }

  /** Each new process is asked, and until it answers the last one's answer stands. */
  seek(callee: Upstream, onAnswer: () => void): void {
    if (callee === this.#askedOf && performance.now() < this.#againAt) return;
    this.#askedOf = callee;
    this.#againAt = Infinity;
    this.#ask(callee).then(
      (value) => {
        this.value = value;
        onAnswer();
      },
      () => {
        if (callee === this.#askedOf) this.#againAt = performance.now() + ASK_AGAIN_MS;
      },
    );
  }
}
