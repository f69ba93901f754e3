import { finished, type Transform } from 'node:stream';

/** Resolves to all that the input gives. With no input, it ends the stream. One step runs at a time. */
export type Step = (input?: Buffer) => Promise<Buffer[]>;

/** For a zlib stream. A pipeline does not say when one input is through, and drops its last output on an error. */
export function stepwise(stream: Transform): Step {
  const output: Buffer[] = [];
  let fail: (error: Error) => void;
  stream.on('data', (chunk: Buffer) => output.push(chunk)).on('error', (error) => fail(error));
  return (input) =>
    new Promise((resolve, reject) => {
      fail = reject;
      const done = (error?: Error | null) => (error ? reject(error) : resolve(output.splice(0)));
      if (input) stream.write(input, done);
      else finished(stream.end(), done);
    });
}
