import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { waitFor } from "../../testbed/src/index.ts";
import { runAsLeader } from "../src/index.ts";
import { programs, useControlPlane } from "./support.ts";

describe.skipIf(!programs)("leader election on a real API server", () => {
  const bed = useControlPlane();
  const LEASE_READS = { resource: "leases", verb: "get" };
  const leaseOf = async (name) => (await bed.plane.get("Lease", `kube-system/${name}`))?.spec;
  const moreTries = (count) => {
    const wanted = bed.proxy.requests(LEASE_READS).length + count;
    return waitFor("more tries", () => bed.proxy.requests(LEASE_READS).length >= wanted);
  };

  /** The Lease lasts so long that only a release explains a takeover. */
  function candidate(identity, options, { access = bed.proxy, windDown = async () => {} } = {}) {
    const stop = new AbortController();
    bed.signal.addEventListener("abort", () => stop.abort());
    const state = { stop: () => stop.abort(), signal: undefined, startedAt: undefined, abortedAt: undefined };
    const timing = { leaseDurationMs: 600_000, renewDeadlineMs: 60_000, retryPeriodMs: 50 };
    state.ended = runAsLeader(
      access.kubeConfig,
      { identity, signal: stop.signal, ...timing, ...options },
      async (signal) => {
        Object.assign(state, { signal, startedAt: Date.now() });
        await once(signal, "abort");
        state.abortedAt = Date.now();
        await windDown();
      },
    ).catch((error) => error);
    state.leads = () => waitFor(`${identity} to lead`, () => state.signal);
    return state;
  }

  it("elects one of many, and hands over only when its work has ended", async () => {
    let finish;
    const finished = new Promise((resolve) => {
      finish = resolve;
    });
    const all = ["a", "b", "c"].map((name) => candidate(name, { name: "many" }, { windDown: () => finished }));
    const leader = await waitFor("a leader", () => all.find(({ signal }) => signal));
    leader.stop();
    await moreTries(12);
    expect(all.filter(({ signal }) => signal)).toEqual([leader]);
    finish();
    expect(await leader.ended).toBeUndefined();
    await waitFor("a successor", () => all.filter(({ signal }) => signal).length === 2);
    expect(await leaseOf("many")).toMatchObject({ leaseTransitions: 1, leaseDurationSeconds: 600 });
    const standby = all.find(({ signal }) => !signal);
    standby.stop();
    expect(await standby.ended).toBeUndefined();
  });

  it("stops a leader that is cut off before another takes over", async () => {
    const timing = { name: "cut", leaseDurationMs: 3000, renewDeadlineMs: 2000 };
    const first = candidate("first", timing);
    await first.leads();
    bed.proxy.hold({ resource: "leases" });
    const second = candidate("second", timing, { access: bed.plane });
    await second.leads();
    expect(first.abortedAt).toBeLessThanOrEqual(second.startedAt);
    expect(first.signal.reason).toMatchObject({ code: "leadership-lost", message: expect.stringContaining("renewed") });
    expect(await first.ended).toBe(first.signal.reason);
  });

  it("rides out failed renewals, and stops when the Lease is taken or deleted", async () => {
    const [taken, deleted] = [candidate("a", { name: "taken" }), candidate("a", { name: "deleted" })];
    await Promise.all([taken.leads(), deleted.leads()]);
    bed.proxy.loseAnswer({ verb: "update" }, { times: 4 });
    await moreTries(12);
    expect([taken.signal.aborted, deleted.signal.aborted]).toEqual([false, false]);
    await bed.plane.patch("Lease", "kube-system/taken", { spec: { holderIdentity: "usurper" } });
    await bed.plane.delete("Lease", "kube-system/deleted");
    expect((await taken.ended).message).toMatch(/held by usurper/);
    expect((await deleted.ended).message).toMatch(/was deleted/);
    expect((await leaseOf("taken")).holderIdentity).toBe("usurper");
  });

  it.each(["1999", "2999"])("judges expiry by its own watch, not by a holder whose clock says %s", async (year) => {
    const spec = { holderIdentity: "dead", leaseDurationSeconds: 1, renewTime: `${year}-01-01T00:00:00.000000Z` };
    await bed.plane.apply({ kind: "Lease", metadata: { name: year, namespace: "kube-system" }, spec });
    const since = Date.now();
    const heir = candidate("heir", { name: year });
    await heir.leads();
    expect(heir.startedAt - since).toBeGreaterThanOrEqual(990);
  });

  it("releases the Lease when the work fails", async () => {
    const running = runAsLeader(bed.proxy.kubeConfig, { name: "fails", signal: bed.signal }, () =>
      Promise.reject(new Error("no")),
    );
    await expect(running).rejects.toThrow("no");
    expect((await leaseOf("fails")).holderIdentity).toBe("");
  });

  // kube-scheduler elects with the same client-go code as Cluster Autoscaler.
  it("excludes a client-go elector on the default Lease, in both directions", async () => {
    const ours = candidate("bellows", {});
    await ours.leads();
    const lock = { resourceLock: "leases", resourceNamespace: "kube-system", resourceName: "cluster-autoscaler" };
    const timing = { leaseDuration: "30s", renewDeadline: "20s", retryPeriod: "100ms" };
    await bed.plane.startScheduler({ leaderElection: { leaderElect: true, ...lock, ...timing } });
    await waitFor("its campaign", () => /attempting to acquire leader lease/i.test(bed.plane.log("kube-scheduler")));
    await moreTries(10);
    expect((await leaseOf("cluster-autoscaler")).holderIdentity).toBe("bellows");
    ours.stop();
    await waitFor("its victory", () => /successfully acquired lease/i.test(bed.plane.log("kube-scheduler")));
    const again = candidate("bellows", {});
    await moreTries(10);
    expect(again.signal).toBeUndefined();
    await bed.plane.stopScheduler();
    await bed.plane.patch("Lease", "kube-system/cluster-autoscaler", { spec: { leaseDurationSeconds: 1 } });
    await again.leads();
    expect((await leaseOf("cluster-autoscaler")).leaseTransitions).toBe(2);
  });
});
