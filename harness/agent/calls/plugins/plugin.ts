// What one socket of another's CSI driver is for, whether it is being served, and whether all of its calls are seen.
import type { NodeReport } from '../../../history/events.ts';
import { type Connection, connectionsOf, isOpen } from './connections.ts';
import { forward, type ForwardOptions } from './forward.ts';
import type { Forward, Link, PluginSocket } from './plugin-socket.ts';
import { Answer, askIfAttaches, askIfStages, askName, askNodeId } from './questions.ts';

export type PluginReport = Extract<NodeReport, { kind: 'plugin' }>;

/** A sidecar that runs. */
export interface Client {
  pod: string;
  name: string;
  ofController: boolean;
  pids: () => number[];
}

/** What outlasts the agent, so that the next one can say whose socket it is that nothing listens on. */
export interface Known {
  socket: string;
  driver?: string;
  wasRegistered?: boolean;
  /** The names of the sidecars that make it a controller's. */
  controllerSidecars: string[];
}

export class Plugin {
  readonly known: Known;
  readonly #socket: PluginSocket;
  readonly #onNews: () => void;
  readonly #name = new Answer(askName);
  readonly #nodeId = new Answer(askNodeId);
  readonly #stages = new Answer(askIfStages);
  readonly #attaches = new Answer(askIfAttaches);
  #link: Link | undefined;
  #unseen: Connection[] = [];
  /** One process has followed another since the last description. */
  #wasReplaced = false;

  constructor(known: Known, socket: PluginSocket, onNews: () => void) {
    this.known = known;
    this.#socket = socket;
    this.#onNews = onNews;
  }

  get isServed(): boolean {
    return this.#socket.link !== undefined;
  }

  /** With `proxy`, takes the socket's name. */
  async look(proxy: ForwardOptions | undefined, clients: () => Client[]): Promise<void> {
    const relay: Forward | undefined =
      proxy && ((incoming, upstream) => forward(incoming, upstream, this.known.driver, proxy));
    await this.#socket.look(relay);
    const { link } = this.#socket;
    if (link !== this.#link) {
      this.#wasReplaced ||= link !== undefined && this.#link !== undefined;
      const early = link?.listener ? clients().filter(({ ofController }) => ofController) : [];
      this.#unseen = early.flatMap(({ pids }) => pids()).flatMap(connectionsOf);
    }
    this.#link = link;
    if (!link) return;
    const seek = (answer: Answer<string> | Answer<boolean>) => answer.seek(link.upstream, this.#onNews);
    const isControllers = this.known.controllerSidecars.length > 0;
    if (proxy || isControllers) seek(this.#name);
    if (proxy && this.known.wasRegistered) [this.#nodeId, this.#stages].forEach(seek);
    if (proxy && isControllers) seek(this.#attaches);
    this.known.driver = this.#name.value || this.known.driver;
  }

  /** `isRegistered` while a registrar offers it to the kubelet. */
  describe(isRegistered: boolean, clients: Client[]): PluginReport[] {
    const { known } = this;
    const { link } = this.#socket;
    const running = clients.filter(({ ofController }) => ofController).map(({ name }) => name);
    known.controllerSidecars = [...new Set([...known.controllerSidecars, ...running])];
    known.wasRegistered ||= isRegistered;
    this.#unseen = this.#unseen.filter(isOpen);
    if (!known.driver) return [];

    const pods = [...new Set(clients.map(({ pod }) => pod))].sort();
    const plugin = { kind: 'plugin', driver: known.driver, socket: known.socket, pods } as const;
    const isTaken = link?.listener !== undefined;
    const node: PluginReport = {
      ...plugin,
      role: 'node',
      serving: link !== undefined && isRegistered,
      // The kubelet connects anew for each call.
      recorded: isTaken,
      nodeId: this.#nodeId.value,
      stages: this.#stages.value,
    };
    const controller: PluginReport = {
      ...plugin,
      role: 'controller',
      serving: link !== undefined && known.controllerSidecars.every((name) => running.includes(name)),
      recorded: isTaken && this.#unseen.length === 0,
      attaches: this.#attaches.value,
    };
    const now = [...(known.wasRegistered ? [node] : []), ...(known.controllerSidecars.length > 0 ? [controller] : [])];
    const between = this.#wasReplaced ? now.map((each) => ({ ...each, serving: false, recorded: false })) : [];
    this.#wasReplaced = false;
    return [...between, ...now];
  }

  close(): Promise<void> {
    return this.#socket.close();
  }
}
