import { isIP } from 'node:net';
import { InvalidArgumentError } from 'commander';

export interface Address {
  host: string;
  port: number;
}

/** The host is never implied, so that nothing listens on every interface unasked. Port 0 takes any that is free. */
export function parseAddress(text: string): Address {
  const [, v6, name, port] = /^(?:\[([^\]]+)\]|([a-z0-9][a-z0-9.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  // The resolver would take `0` or `0x0` for 0.0.0.0.
  const isHost =
    v6 === undefined
      ? name !== undefined && (isIP(name) === 4 || !/^(0x[\da-f]*|[\d.])+$/i.test(name))
      : isIP(v6) === 6;
  if (isHost && Number(port) <= 65_535) return { host: (v6 ?? name)!, port: Number(port) };
  throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:9464 or [::1]:9464.');
}
