/** Keeps one versioned text across restarts and changes of leader. */
export interface StateStore {
  /** The stored text and its revision, or `undefined` if nothing is stored. Rejects if it cannot tell. */
  load(signal: AbortSignal): Promise<{ text: string; revision: string } | undefined>;
  /** Writes only if the stored revision is still `expected` (`undefined`: only if nothing is stored). */
  save(text: string, expected: string | undefined, signal: AbortSignal): Promise<SaveResult>;
  /** Deletes what is stored. Succeeds if nothing is. */
  clear(signal: AbortSignal): Promise<void>;
}

/** The answer to `StateStore.save`. After `too-large`, Bellows sheds what it can rebuild and tries again. */
export type SaveResult = { outcome: "saved"; revision: string } | { outcome: "conflict" | "too-large" };

/** A store that lasts as long as the object does: for tests and simulations. */
export function memoryStateStore(): StateStore {
  let stored: { text: string; revision: string } | undefined;
  let writes = 0;
  return {
    load: async () => stored,
    async save(text, expected) {
      if (stored?.revision !== expected) return { outcome: "conflict" };
      stored = { text, revision: String(++writes) };
      return { outcome: "saved", revision: stored.revision };
    },
    async clear() {
      stored = undefined;
    },
  };
}
