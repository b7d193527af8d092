// Waits for work that runs side by side.

/** Lets every part end before it reports the first failure, so that a second try never overlaps the first. */
export async function allOf(parts: readonly Promise<unknown>[]): Promise<void> {
  const failure = (await Promise.allSettled(parts)).find((result) => result.status === 'rejected');
  if (failure) throw failure.reason;
}
