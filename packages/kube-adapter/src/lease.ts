import type { ApiClient } from "./api/client.ts";
import { type ApiObject, LEASES } from "./api/resources.ts";

/** The record that client-go's elections keep. */
export interface LeaseObject extends ApiObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

/** One candidate's reads and compare-and-swap writes of a Lease. */
export function leaseRecord(api: ApiClient, namespace: string, name: string, identity: string, durationMs: number) {
  const target = { resource: LEASES, namespace, name };
  // The API insists on six decimals.
  const now = () => new Date(api.clock.now()).toISOString().replace("Z", "000Z");
  const isOurs = (lease: LeaseObject | undefined) => lease?.spec?.holderIdentity === identity;
  const update = (lease: LeaseObject, spec: LeaseObject["spec"], signal: AbortSignal) =>
    api.write<LeaseObject>({ ...target, verb: "update", body: { ...lease, spec: { ...lease.spec, ...spec } } }, signal);

  return {
    isOurs,
    read: (signal: AbortSignal) => api.read<LeaseObject>(target, signal),

    /** Takes or renews the Lease if it is still as `seen`, and tells whether it did. */
    async claim(seen: LeaseObject | undefined, signal: AbortSignal): Promise<boolean> {
      const spec = {
        holderIdentity: identity,
        leaseDurationSeconds: Math.ceil(durationMs / 1000),
        renewTime: now(),
        ...(!isOurs(seen) && {
          acquireTime: now(),
          leaseTransitions: seen ? (seen.spec?.leaseTransitions ?? 0) + 1 : 0,
        }),
      };
      const result = seen
        ? await update(seen, spec, signal)
        : await api.write({ verb: "create", resource: LEASES, namespace, body: { metadata: { name }, spec } }, signal);
      return typeof result !== "string";
    },

    /** Empties the holder, which lets any candidate take over at once. */
    async release(signal: AbortSignal): Promise<void> {
      for (;;) {
        const seen = await api.read<LeaseObject>(target, signal);
        if (!seen || !isOurs(seen)) return;
        const vacant = { holderIdentity: "", leaseDurationSeconds: 1, renewTime: now() };
        // A renewal that was cut short may land in between.
        if ((await update(seen, vacant, signal)) !== "conflict") return;
      }
    },
  };
}
