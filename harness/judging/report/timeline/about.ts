import type { Event } from '../../../history/events.ts';
import type { About, Pod } from './types.ts';

/** What a pod leaves behind is seen after it has gone, so its name is remembered for this many more pods. */
const DEPARTED_PODS = 5000;
const POD_FOLDER = /\/pods\/([^/]+)\//;
const POD_VOLUME = /\/(?:volumes|volumeDevices)\/[^/]+\/([^/]+)/;

/** Puts names to the uids, devices and claims that events mention. */
export class Directory {
  readonly #pods = new Map<string, Pod>();
  readonly #departed = new Map<string, Pod>();
  /** Volumes by device, by claim and by unique name. */
  readonly #volumes = new Map<string, string>();
  /** The run that leased each namespace and volume, by `kind/name`. */
  readonly #lessees = new Map<string, string>();

  learn(event: Event): void {
    if (event.kind === 'lease') {
      for (const name of event.namespaces ?? []) this.#lessees.set(`namespace/${name}`, event.run);
      for (const name of event.volumes ?? []) this.#lessees.set(`pv/${name}`, event.run);
    }
    if (event.kind === 'cluster')
      for (const map of [this.#pods, this.#departed, this.#volumes, this.#lessees]) map.clear();
    if (event.kind === 'disk') this.#volumes.set(event.device, event.volume);
    if (event.kind === 'listed' && event.of === 'pod') {
      const listed = new Set(event.uids);
      for (const [uid, pod] of this.#pods) if (!listed.has(uid)) this.#depart(uid, pod);
    }
    if (event.kind === 'volume') {
      for (const alias of [event.volume.claim, event.volume.uniqueName]) {
        if (alias && event.gone) this.#volumes.delete(alias);
        else if (alias) this.#volumes.set(alias, event.volume.name);
      }
    }
    if (event.kind === 'pod') {
      const { uid, mirrorOf, name, namespace, claims = [] } = event.pod;
      const pod = Object.assign(this.pod(mirrorOf ?? uid), { name, namespace });
      const volumes = claims.flatMap((claim) => this.#volumes.get(`${namespace}/${claim}`) ?? []);
      if (volumes.length > 0) pod.volumes = volumes;
      if (mirrorOf) this.#pods.set(mirrorOf, pod);
      else if (event.gone) this.#depart(uid, pod);
      else this.#pods.set(uid, pod);
    }
  }

  pod(uid: string): Pod {
    const known = this.#pods.get(uid) ?? this.#departed.get(uid);
    return known ?? this.#depart(uid, { uid, name: uid.slice(0, 8), volumes: [] });
  }

  volume(alias: string | undefined): string | undefined {
    return alias === undefined ? undefined : this.#volumes.get(alias);
  }

  runOf({ run, pod, volume, namespace = pod?.namespace }: About): string | undefined {
    return run ?? this.#lessees.get(`namespace/${namespace}`) ?? this.#lessees.get(`pv/${volume}`);
  }

  about(event: Event): About {
    const node = 'node' in event ? event.node : undefined;
    switch (event.kind) {
      case 'pod':
        return { node: event.pod.node, pod: this.pod(event.pod.mirrorOf ?? event.pod.uid) };
      case 'namespace':
        return { namespace: event.namespace.name };
      case 'node':
        return { node: event.record.name };
      case 'volume':
        return { volume: event.volume.name };
      case 'disk':
        return { volume: event.volume };
      case 'attachment':
        return { node: event.attachment.node, volume: event.attachment.volume };
      case 'warning':
        return aboutObject(event.object);
      case 'audit':
        if (event.resource === 'namespaces') return { namespace: event.name };
        return event.name ? aboutObject(`pod/${event.namespace}/${event.name}`) : { namespace: event.namespace };
      case 'mount':
      case 'busy':
        return this.#aboutPath(event.node, event.path, event.device);
      case 'ledger':
        return { node, volume: this.volume(event.device) };
      case 'container':
      case 'holding':
        return { node, pod: event.pod === undefined ? undefined : this.pod(event.pod) };
      case 'call':
        return { node, pod: event.pod === undefined ? undefined : this.pod(event.pod), volume: event.volume };
      case 'fault':
        return { node, run: event.run, everyone: node === undefined && !event.pod && !event.volume };
      case 'daemon':
        return { node, everyone: event.daemon !== 'kubelet' && event.daemon !== 'containerd' };
      case 'gap':
        return event.source === 'api' ? { everyone: true } : { node: event.source };
      default:
        return { node, run: 'run' in event ? event.run : undefined };
    }
  }

  #aboutPath(node: string, path: string, device: string | undefined): About {
    const uid = POD_FOLDER.exec(path)?.[1];
    const pod = uid === undefined ? undefined : this.pod(uid);
    // A raw block volume's mounts belong to the filesystem of /dev, so only their paths name it.
    const named = POD_VOLUME.exec(path)?.[1];
    return { node, pod, volume: this.volume(device) ?? pod?.volumes.find((volume) => volume === named) };
  }

  #depart(uid: string, pod: Pod) {
    this.#pods.delete(uid);
    this.#departed.set(uid, pod);
    if (this.#departed.size > DEPARTED_PODS) this.#departed.delete(this.#departed.keys().next().value!);
    return pod;
  }
}

function aboutObject(object: string): About {
  const [kind, first, name] = object.split('/');
  if (kind === 'pod' && name) return { pod: { uid: '', name, namespace: first, volumes: [] } };
  if (kind === 'node') return { node: first };
  return kind === 'persistentvolume' || kind === 'pv' ? { volume: first } : { namespace: first };
}
