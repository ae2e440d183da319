import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { BellowsError, type StateStore } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import type { ApiClient } from "./api/client.ts";
import { CONFIG_MAPS, type ConfigMap } from "./api/resources.ts";

const FORMAT = "1";
const KEY = "state.gz";
/** A ConfigMap's values may total 1 MiB, and `format` is one of them. */
const MOST_BYTES = 2 ** 20 - FORMAT.length;

const isBlank = ({ data, binaryData }: ConfigMap) => Object.keys({ ...data, ...binaryData }).length === 0;

const LABELS = { "app.kubernetes.io/managed-by": "bellows" };

/**
 * Has the API server take a write of the state's ConfigMap through admission, quotas included, and store nothing. It
 * carries no state, so a proxy that drops `dryRun` can do no harm.
 */
export async function dryRunSave(api: ApiClient, namespace: string, name: string, signal: AbortSignal): Promise<void> {
  const call = { resource: CONFIG_MAPS, namespace, query: { dryRun: "All" } };
  const body = { metadata: { name, labels: LABELS } };
  if ((await api.write({ ...call, verb: "patch", name, body }, signal)) === "gone")
    await api.write({ ...call, verb: "create", body }, signal);
}

/** Keeps the text gzipped under `binaryData["state.gz"]`, with the layout's version in `data.format`. */
export function configMapStore(api: ApiClient, namespace: string, name: string): StateStore {
  const target = { resource: CONFIG_MAPS, namespace, name };
  const unreadable = (problem: string, cause?: unknown) =>
    new BellowsError("unreadable-state", `ConfigMap ${namespace}/${name} ${problem}; it is left as it is`, { cause });
  const foreign = () => unreadable("holds something other than Bellows's state");

  return {
    async load(signal) {
      const found = await api.read<ConfigMap>(target, signal);
      if (!found || isBlank(found)) return undefined;
      const packed = found.binaryData?.[KEY];
      const format = found.data?.format;
      if (format === undefined) throw foreign();
      if (format !== FORMAT) throw unreadable(`has format ${format}, and this release reads format ${FORMAT}`);
      if (!packed) throw unreadable(`has no ${KEY}`);
      try {
        const text = (await promisify(gunzip)(Buffer.from(packed, "base64"))).toString();
        return { text, revision: found.metadata.resourceVersion };
      } catch (error) {
        throw unreadable(`has a damaged ${KEY} (${messageOf(error)})`, error);
      }
    },

    async save(text, expected, signal) {
      const packed = await promisify(gzip)(text);
      if (packed.length > MOST_BYTES) return { outcome: "too-large" };
      const content = { data: { format: FORMAT }, binaryData: { [KEY]: packed.toString("base64") } };
      const replace = (resourceVersion: string) =>
        api.write({ ...target, verb: "patch", body: { metadata: { resourceVersion }, ...content } }, signal);
      const create = async () => {
        const body = { metadata: { name, labels: LABELS }, ...content };
        const created = await api.write({ verb: "create", resource: CONFIG_MAPS, namespace, body }, signal);
        if (created !== "conflict") return created;
        // An installer may have made it empty.
        const found = await api.read<ConfigMap>(target, signal);
        return found && isBlank(found) ? replace(found.metadata.resourceVersion) : created;
      };
      // To the API, an empty version means "whatever is there".
      if (expected === "") return { outcome: "conflict" };
      const saved = await (expected === undefined ? create() : replace(expected));
      if (typeof saved === "string") return { outcome: "conflict" };
      return { outcome: "saved", revision: saved.metadata.resourceVersion };
    },

    async clear(signal) {
      const found = await api.read<ConfigMap>(target, signal);
      if (!found) return;
      if (!isBlank(found) && found.binaryData?.[KEY] === undefined && !/^\d+$/.test(found.data?.format ?? "")) {
        throw foreign();
      }
      await api.write({ ...target, verb: "delete", body: { preconditions: { uid: found.metadata.uid } } }, signal);
    },
  };
}
