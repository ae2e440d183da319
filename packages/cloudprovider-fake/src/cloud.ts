import { type NodeGroup, type OrderResult, systemClock } from "@bellows/core";
import { copyOf, MOST_NODES } from "@bellows/core/internal";
import { unreliableCalls } from "./calls.ts";
import * as schemas from "./check.ts";
import { checkArgument, checkGroup, refuse } from "./check.ts";
import { Group, inOutage, type Region } from "./group.ts";
import { ledger } from "./ledger.ts";
import { machineOf } from "./machine.ts";
import type { Limit } from "./shortages.ts";
import type { FakeCloud, FakeCloudOptions, FakeGroup, Machine, Shortage } from "./types.ts";
import { cancelCapacity, placeOrder, removeInstances } from "./writes.ts";

const ORDER_KEYS_KEPT = 10_000;
const LOST = { outcome: "unknown", message: "the reply was lost" } as const;

/** Makes an in-memory cloud. It has no timers: each call first works out what has happened by the clock's time. */
export function fakeCloud(options: FakeCloudOptions): FakeCloud {
  checkArgument("options", schemas.cloudOptions, options);
  const { clock = systemClock, launchMs = 0, bootMs = 60_000, readyMs = 0, stopMs = 0, staleMs = 0 } = options;
  const book = ledger(options.historyLimit ?? 1000);
  let serial = 0;
  const region: Region = {
    seed: options.seed ?? 0,
    rates: { ...options.faults },
    timing: { launchMs, bootMs, readyMs, stopMs },
    outages: new Set(),
    serial: () => ++serial,
    launched: book.launched,
    terminated: book.terminated,
  };
  const { call, failNext } = unreliableCalls(region);
  const groups = new Map<string, Group>();
  const orders = new Map<string, OrderResult>();
  const listeners = new Set<() => void>();
  let listing: { at: number; groups: NodeGroup[] } | undefined;

  function catchUp(now: number): void {
    for (;;) {
      let first: Group | undefined;
      for (const group of groups.values()) if (group.nextAt < (first?.nextAt ?? Infinity)) first = group;
      if (!first || first.nextAt > now) break;
      first.step();
    }
    for (const outage of region.outages) if (outage.until <= now) region.outages.delete(outage);
    book.tell();
  }

  /** Runs `action` on an up-to-date cloud, and lets its immediate consequences follow. */
  function atPresent<T>(action: (now: number) => T): T {
    const now = clock.now();
    catchUp(now);
    const result = action(now);
    catchUp(now);
    return result;
  }

  const named = (name: string) => groups.get(name) ?? refuse(`there is no group ${name}`);
  function serverOf(name: string, instance: string) {
    const { servers } = named(name);
    const server = servers.get(instance) ?? [...servers.values()].find(({ nodeName }) => nodeName === instance);
    return server ?? refuse(`group ${name} has no instance ${instance}`);
  }
  const describe = (now: number) => [...groups.values()].map((group) => group.describe(now));

  function addGroup(spec: FakeGroup): void {
    checkGroup(spec);
    if (groups.has(spec.name)) refuse(`there are two groups named ${spec.name}`);
    atPresent((now) => groups.set(spec.name, new Group(structuredClone(spec), region, now)));
  }

  function impose(shortage: Shortage, size: Pick<Limit, "kind" | "available" | "limit">): () => void {
    const { zone, instanceType, capacityType, report = "at-once", forMs = Infinity } = shortage;
    const group = named(shortage.group);
    if (zone !== undefined && !group.spec.zones?.includes(zone)) refuse(`group ${shortage.group} has no zone ${zone}`);
    if (instanceType !== undefined && !group.spec.instanceTypes?.some(({ name }) => name === instanceType))
      refuse(`group ${shortage.group} has no instance type ${instanceType}`);
    if (capacityType !== undefined && !group.spec.instanceTypes)
      refuse(`group ${shortage.group} is no pool, so it has one capacity type`);
    return atPresent((now) => {
      const limit = { ...size, zone, instanceType, capacityType, report, until: now + forMs };
      group.limits.add(limit);
      return () => void atPresent(() => group.limits.delete(limit));
    });
  }

  for (const spec of options.groups) addGroup(spec);

  return {
    listGroups: (signal) =>
      call("listGroups", signal, (stale) =>
        atPresent((now) => {
          if (!listing || !(stale || now - listing.at < staleMs)) listing = { at: now, groups: describe(now) };
          return listing.groups.map(({ instances, instanceTypes, ...settings }) => ({
            ...(instanceTypes && { instanceTypes }),
            ...copyOf<typeof settings>(settings),
            instances: instances.map((instance) => ({ ...instance })),
          }));
        }),
      ),

    addNodes(order, signal) {
      const add = (now: number): OrderResult => {
        const result = orders.get(order.key) ?? placeOrder(groups.get(order.group), order, region, now);
        if (result.outcome !== "refused") orders.set(order.key, result);
        if (orders.size > ORDER_KEYS_KEPT) orders.delete(orders.keys().next().value ?? "");
        return { ...result };
      };
      return call("addNodes", signal, () => atPresent(add), { ...LOST });
    },

    removeInstances(removal, signal) {
      const remove = () => atPresent((now) => removeInstances(groups.get(removal.group), removal, now));
      const lost = removal.instances.map(({ id }) => ({ id, ...LOST }));
      return call("removeInstances", signal, remove, lost);
    },

    cancelCapacity(cancellation, signal) {
      const cancel = () => atPresent(() => cancelCapacity(groups.get(cancellation.group), cancellation));
      return call("cancelCapacity", signal, cancel, { ...LOST });
    },

    machines: () =>
      atPresent((now) => {
        const machines: Machine[] = [];
        for (const group of groups.values()) {
          for (const server of group.servers.values()) {
            if (!server.registers || server.parked || now < server.bootedAt) continue;
            const cutOff = [...region.outages].some((o) => o.zone === server.zone && o.from < server.bootedAt);
            if (!cutOff) machines.push(machineOf(server, now, !inOutage(region, server.zone, now)));
          }
        }
        return machines;
      }),

    groups: () => atPresent(describe),
    history: () => atPresent(book.read),
    onTermination: book.listen,
    failNext,
    addGroup,

    stockout(shortage) {
      checkArgument("stockout", schemas.stockout, shortage);
      const { kind = "capacity", available = 0 } = shortage;
      return impose(shortage, { kind, available, limit: Infinity });
    },

    quota(shortage) {
      checkArgument("quota", schemas.quota, shortage);
      return impose(shortage, {
        kind: "quota",
        available: Infinity,
        limit: shortage.limit,
      });
    },

    zoneOutage(zone, length = {}) {
      checkArgument("zoneOutage", schemas.outage, length);
      if (![...groups.values()].some(({ spec }) => spec.zones?.includes(zone))) refuse(`no group has zone ${zone}`);
      return atPresent((now) => {
        const outage = { zone, from: now, until: now + (length.forMs ?? Infinity) };
        region.outages.add(outage);
        return () => void atPresent(() => region.outages.delete(outage));
      });
    },

    setFaults(rates) {
      checkArgument("faults", schemas.rates, rates);
      atPresent(() => Object.assign(region, { rates: { ...rates } }));
    },

    reclaim: (name, instance) =>
      atPresent((now) => named(name).terminate(serverOf(name, instance), now, "reclaimed", true)),
    giveNotice(name, instance, notice = {}) {
      checkArgument("giveNotice", schemas.notice, notice);
      const { kind = "reclaim", inMs = 120_000 } = notice;
      atPresent((now) => {
        const server = serverOf(name, instance);
        server.reclaimAt = Math.min(server.reclaimAt, now + inMs);
        server.listed = { ...server.listed, notice: Object.freeze({ kind, deadline: server.reclaimAt }) };
        named(name).nextAt = Math.min(named(name).nextAt, server.reclaimAt);
      });
      for (const wake of listeners) wake();
    },
    async watchNotices(wake, signal) {
      listeners.add(wake);
      if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
      listeners.delete(wake);
    },
    breakDown: (name, instance) => atPresent(() => void Object.assign(serverOf(name, instance), { readyAt: Infinity })),
    resize: (name, size) =>
      atPresent((now) => {
        const group = named(name);
        const { minSize } = group.bounds;
        const maxSize = Math.min(group.bounds.maxSize, MOST_NODES);
        if (!Number.isInteger(size) || size < minSize || size > maxSize) {
          refuse(`the size of ${name} must be a whole number from ${minSize} to ${maxSize}, not ${size}`);
        }
        group.owe(size - group.size, undefined, now);
        group.cancel(group.size - size);
        for (const server of group.servers.values()) {
          if (group.size > size && !server.parked) group.terminate(server, now, "resized", false);
        }
      }),

    adopt: (name, instances) => atPresent((now) => named(name).adopt(instances, now)),

    updateGroup: (name, changes) =>
      atPresent((now) => {
        const group = named(name);
        for (const fixed of ["name", "instances", "running", "targetSize", "keepsTargetSize"]) {
          if (fixed in changes) refuse(`updateGroup cannot change ${fixed}`);
        }
        const revised = changes.template || changes.machine ? { revision: `r${region.serial()}` } : {};
        const spec = { ...group.spec, ...revised, ...structuredClone(changes) };
        checkGroup(spec);
        group.spec = spec;
        if (changes.minSize !== undefined && group.keepsTargetSize)
          group.owe(changes.minSize - group.size, undefined, now);
      }),

    deleteGroup: (name) =>
      atPresent((now) => {
        const group = named(name);
        groups.delete(name);
        for (const server of group.servers.values()) group.terminate(server, now, "group-deleted", false);
      }),
  };
}
