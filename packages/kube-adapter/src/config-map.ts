import { isDeepStrictEqual } from "node:util";
import { BellowsError } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { ApiClient } from "./api/client.ts";
import type { KubeConfigLike } from "./api/credentials.ts";
import { CONFIG_MAPS, type ConfigMap } from "./api/resources.ts";
import { type ConnectionOptions, checkOptions, is, required } from "./options.ts";
import { DEFAULT_TUNING, ListWatch, type Sink } from "./watch/list-watch.ts";

/** A ConfigMap's `data`, or `undefined` if there is no such ConfigMap. */
export type ConfigMapData = Record<string, string> | undefined;

/** What `readConfigMap` takes. */
export interface ReadConfigMapOptions extends ConnectionOptions {
  /** Default: `kube-system`. */
  namespace?: string;
  /** The ConfigMap's name. */
  name: string;
  /** Cancels the read. Default: none. */
  signal?: AbortSignal;
}

/** What `followConfigMap` takes. */
export interface FollowConfigMapOptions extends ReadConfigMapOptions {
  /** Ends the following. */
  signal: AbortSignal;
  /** Gets the data as first read, and again whenever it differs. */
  onChange(data: ConfigMapData): unknown;
  /** Gets each failure that is being recovered from, and what `onChange` throws. Default: none. */
  onFault?(error: BellowsError): unknown;
}

const RULES = { namespace: is.namespace, name: required(is.name), signal: is.signal };
const dataOf = (found: ConfigMap | undefined): ConfigMapData => found && (found.data ?? {});

/** Reads one ConfigMap. Needs `get` on it. */
export async function readConfigMap(kubeConfig: KubeConfigLike, options: ReadConfigMapOptions): Promise<ConfigMapData> {
  checkOptions("readConfigMap", options, RULES);
  const { namespace = "kube-system", name, signal } = options;
  const api = new ApiClient(kubeConfig, options);
  return dataOf(await api.read<ConfigMap>({ resource: CONFIG_MAPS, namespace, name }, signal));
}

/**
 * Follows one ConfigMap, which need not exist, until `signal` aborts. Resolves after the first `onChange`, retrying
 * until then; an earlier abort rejects. Needs `list` and `watch` on that name only.
 */
export async function followConfigMap(kubeConfig: KubeConfigLike, options: FollowConfigMapOptions): Promise<void> {
  const callbacks = { onChange: required(is.function), onFault: is.function };
  checkOptions("followConfigMap", options, { ...RULES, ...callbacks, signal: required(is.signal) });
  const { namespace = "kube-system", name, signal } = options;
  const fault = (error: unknown) => void (async () => options.onFault?.(error as BellowsError))().catch(() => {});
  let last: ConfigMapData | null = null;
  const show = (found: ConfigMap | undefined) => {
    const data = dataOf(found);
    if (isDeepStrictEqual(data, last)) return;
    last = data;
    (async () => options.onChange(data && { ...data }))().catch((cause) => {
      const message = `The listener for ConfigMap ${namespace}/${name} failed: ${messageOf(cause)}`;
      fault(new BellowsError("extension-failed", message, { cause }));
    });
  };
  const sink: Sink = {
    upsert: show,
    remove: () => show(undefined),
    relist() {
      const found: ConfigMap[] = [];
      return { add: (object) => found.push(object), commit: () => show(found[0]) };
    },
    fault,
  };
  const subject = { resource: CONFIG_MAPS, only: { namespace, name } };
  await new ListWatch(new ApiClient(kubeConfig, options), subject, sink, DEFAULT_TUNING, signal).start();
}
