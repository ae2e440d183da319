import { createHash } from "node:crypto";
import type { NodeGroup, Taint } from "@bellows/core";
import { messageOf } from "@bellows/core/internal";
import { type Call, isServersAnswer, isUnimplemented } from "./client.ts";
import type { Duration, DurationV131, WireNode, WireOptions } from "./wire.ts";

/** What the protocol's optional calls tell of a group. */
export type Traits = Pick<
  NodeGroup,
  | "zones"
  | "template"
  | "revision"
  | "options"
  | "pricePerHour"
  | "cannotGrow"
  | "cannotShrink"
  | "zeroOrMax"
  | "warnings"
>;

const KEPT_MS = 60_000;
const ZONE_LABELS = ["topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];

/**
 * A server answers with the defaults that it was sent, except where the group has its own value. These lie a hair off
 * the usual ones, so that an echo can be told from a choice and does not override the autoscaler's options.
 */
const SENT = { threshold: 0.500001, unneededMs: 600_001, unreadyMs: 1_200_001, bootTimeoutMs: 900_001 };

function sentOptions(): WireOptions {
  const duration = (ms: number) => ({ seconds: Math.floor(ms / 1000), nanos: (ms % 1000) * 1e6 });
  return {
    utilization: SENT.threshold,
    gpuUtilization: SENT.threshold,
    unneeded: duration(SENT.unneededMs),
    unready: duration(SENT.unreadyMs),
    provision: duration(SENT.bootTimeoutMs),
    unneededV131: { nanos: SENT.unneededMs * 1e6 },
    unreadyV131: { nanos: SENT.unreadyMs * 1e6 },
    provisionV131: { nanos: SENT.bootTimeoutMs * 1e6 },
  };
}

function fromOptions(wire: WireOptions | undefined): Partial<Traits> {
  if (!wire) return {};
  const threshold = (value = 0) => (Math.abs(value - SENT.threshold) < 1e-7 ? undefined : value);
  const ms = (sent: number, duration?: Duration, older?: DurationV131) => {
    if (!duration && !older) return undefined;
    const value = Math.round((duration?.seconds ?? 0) * 1000 + ((duration ?? older)?.nanos ?? 0) / 1e6);
    return value === sent ? undefined : value;
  };
  const all: NodeGroup["options"] = {
    utilizationThreshold: threshold(wire.utilization),
    gpuUtilizationThreshold: threshold(wire.gpuUtilization),
    unneededMs: ms(SENT.unneededMs, wire.unneeded, wire.unneededV131),
    unreadyMs: ms(SENT.unreadyMs, wire.unready, wire.unreadyV131),
    bootTimeoutMs: ms(SENT.bootTimeoutMs, wire.provision, wire.provisionV131) || undefined,
    ignoreDaemonSetUtilization: wire.ignoreDaemonSets || undefined,
  };
  const own = Object.entries(all).filter(([, value]) => value !== undefined);
  return {
    ...(own.length > 0 && { options: Object.fromEntries(own) }),
    ...(wire.zeroOrMax && { zeroOrMax: true }),
  };
}

function fromNode(node: WireNode | undefined): Traits {
  if (!node) return { zones: [], template: {} };
  // Go writes maps in any order, and makes up a host name each time; neither may change the revision.
  const sorted = <T>(record: Record<string, T>) => Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
  const { "kubernetes.io/hostname": _, ...labels } = node.metadata?.labels ?? {};
  const { capacity = {}, allocatable = capacity } = node.status ?? {};
  const taints = (node.spec?.taints ?? []).map(({ key = "", value, effect }) => ({
    key,
    ...(value && { value }),
    effect: effect as Taint["effect"],
  }));
  const template = {
    labels: Object.fromEntries(sorted(labels)),
    taints: taints.sort((a, b) => (`${a.key}:${a.effect}` < `${b.key}:${b.effect}` ? -1 : 1)),
    allocatable: Object.fromEntries(sorted(allocatable).map(([name, { text }]) => [name, text ?? "0"])),
  };
  const zone = ZONE_LABELS.map((key) => labels[key]).find(Boolean);
  const revision = createHash("sha256").update(JSON.stringify(template)).digest("hex").slice(0, 16);
  return { zones: zone ? [zone] : [], template, revision };
}

/** Reads one group's traits, at most once a minute. A call that fails leaves its last answer standing. */
export function traitsReader(id: string, call: Call): (now: number, signal: AbortSignal) => Promise<Traits> {
  let last: { at: number; traits: Traits; node?: WireNode; options?: WireOptions; price?: number } | undefined;

  async function read(now: number, signal: AbortSignal) {
    const warnings: string[] = [];
    async function optional<T>(before: T | undefined, reply: Promise<T | undefined>): Promise<T | undefined> {
      try {
        return await reply;
      } catch (error) {
        if (isUnimplemented(error)) return undefined;
        // Going on without any answer would pass for a changed group, or drop options that protect its nodes.
        if (signal.aborted || (!last && !isServersAnswer(error))) throw error;
        // Servers in Go often pass on their provider's "not implemented" as a plain error.
        if (/not implemented/i.test(messageOf(error))) return undefined;
        warnings.push(messageOf(error));
        return before;
      }
    }
    const templateReply = call("NodeGroupTemplateNodeInfo", { id }, signal);
    const node = await optional(
      last?.node,
      templateReply.then((reply) => reply.node ?? reply.nodeV131),
    );
    const optionsReply = call("NodeGroupGetOptions", { id, defaults: sentOptions() }, signal);
    const options = await optional(
      last?.options,
      optionsReply.then((reply) => reply.options),
    );

    let price: number | undefined;
    if (node) {
      const start = { seconds: Math.floor(now / 1000) };
      const end = { seconds: start.seconds + 3600 };
      const ref = { name: node.metadata?.name ?? id, providerId: node.spec?.providerId, labels: node.metadata?.labels };
      const priceReply = call("PricingNodePrice", { node: ref, start, end, startV131: start, endV131: end }, signal);
      price = await optional(
        last?.price,
        priceReply.then((reply) => reply.price),
      );
    }
    const traits = {
      ...fromNode(node),
      ...fromOptions(options),
      ...(price !== undefined && Number.isFinite(price) && price > 0 && { pricePerHour: price }),
      ...(warnings.length > 0 && { warnings }),
    };
    return { at: now, traits, node, options, price };
  }

  return async (now, signal) => {
    if (!last || now - last.at >= KEPT_MS) last = await read(now, signal);
    return structuredClone(last.traits);
  };
}
