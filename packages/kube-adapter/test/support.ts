import { afterAll, afterEach, beforeAll, beforeEach } from "vitest";
import { findPrograms, startControlPlane, startProxy } from "../../testbed/src/index.ts";

export const programs = await findPrograms("kubernetes");

/** One control plane for the suite; for each test, a proxy and a signal that aborts when the test ends. */
export function useControlPlane(options = {}) {
  const bed = { plane: undefined, proxy: undefined, signal: undefined };
  let ending;
  beforeAll(async () => {
    bed.plane = await startControlPlane(programs, { scheduler: false, controllers: false, ...options });
  });
  beforeEach(async () => {
    ending = new AbortController();
    bed.signal = ending.signal;
    bed.proxy = await startProxy(bed.plane);
  });
  afterEach(() => {
    ending.abort();
    return bed.proxy.stop();
  });
  afterAll(() => bed.plane?.stop());
  return bed;
}

/** A `ClusterFeed` that keeps what it is told. */
export function recordingFeed() {
  const kinds = new Map();
  const idOf = ({ metadata }) => [metadata.namespace, metadata.name].filter(Boolean).join("/");
  const feed = {
    kinds,
    faults: [],
    commits: [],
    ids: (kind) => [...(kinds.get(kind)?.keys() ?? [])].sort(),
    get: (kind, id) => kinds.get(kind)?.get(id),
    upsert: (kind, object) => kinds.get(kind).set(idOf(object), object),
    remove: (kind, object) => kinds.get(kind).delete(idOf(object)),
    relist(kind) {
      const listed = new Map();
      return {
        add: (object) => listed.set(idOf(object), object),
        commit() {
          kinds.set(kind, listed);
          feed.commits.push(kind);
        },
      };
    },
    fault: (error) => feed.faults.push(error),
  };
  return feed;
}

/** The event side of an autoscaler. */
export function eventSource() {
  const listeners = new Set();
  return {
    listeners,
    on(name, listener) {
      const entry = { name, listener };
      listeners.add(entry);
      return () => listeners.delete(entry);
    },
    emit(name, event) {
      for (const entry of listeners) if (entry.name === name) entry.listener(event);
    },
  };
}

const nodes = { ready: 3, unready: 1, starting: 0, unregistered: 0, overdue: 1, leaving: 2 };
export const groupStatus = (name, fields = {}) => ({
  name,
  minSize: 0,
  maxSize: 9,
  targetSize: 7,
  nodes,
  healthy: true,
  backoff: [],
  ...fields,
});
export const planWith = (fields = {}, groups = [groupStatus("general")]) => ({
  scaleUp: [],
  unneeded: [],
  pending: [],
  warnings: [],
  status: { healthy: true, nodes, groups },
  ...fields,
});
export const podRef = ({ metadata: { namespace, name, uid } }) => ({ namespace, name, uid });
