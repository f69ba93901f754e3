/** Like `Promise.all`, but leaves nothing still running when it throws, so that the caller may clean up. */
export async function allFinished<T extends readonly unknown[] | []>(work: T) {
  await Promise.allSettled(work);
  return Promise.all(work);
}
