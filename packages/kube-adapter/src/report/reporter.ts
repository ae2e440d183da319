import type { Autoscaler, AutoscalerEvents, Logger } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { ApiClient } from "../api/client.ts";
import type { KubeConfigLike } from "../api/credentials.ts";
import { safeLog } from "../log.ts";
import { type ConnectionOptions, checkOptions, is, required } from "../options.ts";
import { rest } from "../time.ts";
import { EventQueue, type Note } from "./event-queue.ts";
import { actionNotes, planNotes } from "./notes.ts";
import { DEFAULT_STATUS_NAME, writeStatus } from "./status-config-map.ts";
import { type Standing, statusWording } from "./status-text.ts";

/** What `reportToCluster` takes. */
export interface ReportOptions extends ConnectionOptions {
  /** Ends all writing at once; Events that still wait are dropped. */
  signal: AbortSignal;
  /** The status ConfigMap's namespace. Default: `kube-system`. */
  namespace?: string;
  /** Its name. Events about whole groups are attached to it. Default: `cluster-autoscaler-status`. */
  statusConfigMap?: string;
  /** Whether to write it. Default: true. */
  writeStatus?: boolean;
  /** The least time between two writes of it, in milliseconds. Default: 10,000. */
  statusIntervalMs?: number;
  /** The most Events written in a second; 0 writes none. Default: 5. */
  eventsPerSecond?: number;
  /** The Events' source. Default: `bellows`. */
  component?: string;
  /** Hears of failed writes, which never reach the autoscaler. Default: none. */
  logger?: Logger;
}

const IDLE_MS = 200;
const COMPLAIN_EVERY_MS = 60_000;

/**
 * Writes Kubernetes Events and the status ConfigMap for an autoscaler until `signal` aborts, then resolves. It writes
 * nothing until the autoscaler has made a plan that it acts on, and so nothing at all in a dry run.
 */
export async function reportToCluster(
  kubeConfig: KubeConfigLike,
  autoscaler: Pick<Autoscaler, "on">,
  options: ReportOptions,
): Promise<void> {
  checkOptions("reportToCluster", options, {
    signal: required(is.signal),
    namespace: is.namespace,
    statusConfigMap: is.name,
    writeStatus: is.boolean,
    statusIntervalMs: is.atLeast(1),
    eventsPerSecond: is.atLeast(0),
    component: is.text,
    logger: is.logger,
  });
  const { signal, namespace = "kube-system", statusConfigMap: name = DEFAULT_STATUS_NAME } = options;
  const { statusIntervalMs = 10_000, eventsPerSecond = 5, component = "bellows" } = options;
  const api = new ApiClient(kubeConfig, options);
  const { clock } = api;
  const queue = new EventQueue(api, component);
  const status: Note["about"] = { kind: "ConfigMap", namespace, name };
  let hasActed = false;
  let standing: Standing | undefined;
  let written: Standing | undefined;
  let statusUid: string | undefined;

  function takePlan(event: AutoscalerEvents["planned"]): void {
    standing = { ...event, at: clock.now(), ordered: new Set() };
    for (const note of planNotes(event.plan, status)) {
      queue.add(note);
      if (queue.standingIsFull) break;
    }
  }
  const subscriptions = [
    autoscaler.on("planned", (event) => {
      hasActed ||= event.acting;
      if (hasActed) takePlan(event);
    }),
    autoscaler.on("planAmended", (event) => event.withheld && takePlan(event)),
    autoscaler.on("scaledUp", ({ group }) => {
      standing &&= { ...standing, ordered: new Set([...standing.ordered, group]) };
    }),
    ...Object.entries(actionNotes(status)).map(([event, word]) =>
      autoscaler.on(event as keyof AutoscalerEvents, (payload) => {
        if (hasActed) for (const note of word(payload as never)) queue.add(note);
      }),
    ),
  ];

  /** Repeats `write`, which tells whether it had anything to do, no more often than every `pauseMs`. */
  const keepWriting = async (what: string, pauseMs: number, write: () => Promise<boolean>) => {
    const log = safeLog(options.logger, { writing: what });
    let complainedAt = Number.NEGATIVE_INFINITY;
    for (let wrote = false; await rest(clock, wrote ? pauseMs : IDLE_MS, signal); ) {
      wrote = await write().catch((error) => {
        if (!signal.aborted && clock.now() - complainedAt >= COMPLAIN_EVERY_MS) {
          complainedAt = clock.now();
          log("warn", messageOf(error));
        }
        return true;
      });
    }
  };
  const word = statusWording();
  const writeLatestStatus = async () => {
    const latest = standing;
    if (!latest || latest === written || options.writeStatus === false) return false;
    statusUid = await writeStatus(api, namespace, name, word(latest), signal);
    written = latest;
    return true;
  };
  const uidOf = (about: Note["about"]) => (about === status ? statusUid : undefined);
  await Promise.all([
    keepWriting("status", statusIntervalMs, writeLatestStatus),
    eventsPerSecond > 0 && keepWriting("events", 1000 / eventsPerSecond, () => queue.writeNext(signal, uidOf)),
  ]);
  for (const unsubscribe of subscriptions) unsubscribe();
}
