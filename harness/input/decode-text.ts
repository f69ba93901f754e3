/** A user's file as text, without its byte-order mark. It is UTF-8, or the UTF-16 that Windows PowerShell writes. */
export const decodeText = (bytes: Uint8Array): string =>
  new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
