import { LiveSnapshot } from "../cluster/snapshot.ts";
import { BellowsError } from "../errors.ts";
import { type Settings, settingsOf } from "../options/resolve.ts";
import { type Decision, decide, type Situation } from "../plan/decide.ts";
import { readMemory } from "../plan/memory.ts";
import { shiftTimes } from "../plan/stored-times.ts";
import type { Plan, Warning } from "../plan/types.ts";
import { type Clock, systemClock } from "../ports/clock.ts";
import type { ClusterWatch } from "../ports/cluster.ts";
import type { NodeGroup } from "../ports/provider.ts";
import { memoryStateStore } from "../ports/state-store.ts";
import { Meter } from "../steps.ts";
import type { Act } from "./act.ts";
import { Announcer } from "./announcer.ts";
import { type Call, caller, drive } from "./calls.ts";
import { ClusterTime } from "./cluster-time.ts";
import { execute } from "./execute.ts";
import { Keeper } from "./keeper.ts";
import { Marker } from "./marking.ts";
import { GroupReader } from "./observer.ts";
import type { AutoscalerConfig } from "./types.ts";
import { calledOff, withhold } from "./withhold.ts";

const TRIMMED: Warning = {
  code: "state-trimmed",
  message: "the state is too large for its store, so a restart would forget part of it",
};

/** Observes, plans and acts, once per call of `make`. */
export class Passes {
  readonly config: AutoscalerConfig;
  readonly clock: Clock;
  readonly time: ClusterTime;
  readonly snapshot: LiveSnapshot;
  readonly announcer: Announcer;
  readonly keeper: Keeper;
  readonly groups: GroupReader;
  settings: Settings;
  paused = false;
  /** The last plan's inputs. The snapshot stays as that plan saw it until the next pass starts. */
  last: Omit<Situation, "explain" | "snapshot"> | undefined;
  private readonly marker = new Marker();

  constructor(config: AutoscalerConfig) {
    this.config = config;
    this.clock = config.clock ?? systemClock;
    this.time = new ClusterTime(this.clock);
    this.settings = settingsOf(config.options);
    this.snapshot = new LiveSnapshot(config.extensions);
    this.announcer = new Announcer(config.logger);
    this.keeper = new Keeper(config.stateStore ?? config.cluster.stateStore ?? memoryStateStore());
    this.groups = new GroupReader(config.provider);
  }

  caller(signal: AbortSignal): Call {
    return caller(this.clock, signal, this.settings.requestTimeoutMs);
  }

  /** `reload` makes sure that the memory is still what is stored. */
  async make(watch: ClusterWatch, signal: AbortSignal, reload: boolean): Promise<Plan> {
    const { clock, announcer } = this;
    const times = [clock.now()];
    const finish = (ok: boolean) => {
      const end = clock.now();
      const [start = end, observed = end, planned = end] = times;
      announcer.emit("passFinished", {
        ok,
        durationMs: end - start,
        observeMs: observed - start,
        planMs: planned - observed,
        actMs: end - planned,
      });
    };
    try {
      const call = this.caller(signal);
      const situation = await this.observe(watch, call, signal, reload);
      times.push(clock.now());
      const decision = await drive(
        decide({ ...situation, memory: readMemory(situation.memory, true) }, new Meter()),
        clock,
        signal,
      );
      times.push(clock.now());
      await this.act(decision, situation, call, signal);
      finish(true);
      return decision.plan;
    } catch (error) {
      if (!signal.aborted) {
        announcer.fault(error);
        finish(false);
      }
      throw error;
    }
  }

  private async observe(watch: ClusterWatch, call: Call, signal: AbortSignal, reload: boolean): Promise<Situation> {
    const { keeper, snapshot, clock, settings, time } = this;
    time.watch = watch;
    const memory = (!reload && keeper.memory) || (await keeper.load(call));
    const step = time.takeStep();
    if (step > 0) shiftTimes(memory, step);
    const listed = await this.listGroups(call, signal);
    // Taken before the queue is, so that the snapshot is at least this fresh.
    const staleness = watch.stalenessMs();
    const stalenessMs = staleness >= 0 ? Math.min(staleness, Number.MAX_SAFE_INTEGER) : Number.MAX_SAFE_INTEGER;
    this.last = undefined;
    // Not abortable: the changes have left their queue.
    await drive(snapshot.catchUp(new Meter()), clock);
    const now = time.now();
    // A provider dates its readings by the host's clock.
    const groups = listed.map((group) => ({ ...group, readAt: group.readAt + time.offsetMs }));
    this.last = { groups, settings, memory, now, seed: this.config.seed ?? 0, stalenessMs };
    return { ...this.last, snapshot, explain: false };
  }

  /** After a failed listing nothing is done, until the last one is stale: planning on that puts draining nodes back. */
  private async listGroups(call: Call, signal: AbortSignal): Promise<NodeGroup[]> {
    try {
      return await this.groups.read(call);
    } catch (error) {
      const { last } = this.groups;
      if (
        signal.aborted ||
        !last?.length ||
        last.some(({ readAt }) => this.clock.now() - readAt <= this.settings.maxStalenessMs)
      )
        throw error;
      this.announcer.fault(error);
      return last;
    }
  }

  private async act(decision: Decision, situation: Situation, call: Call, signal: AbortSignal): Promise<void> {
    const { keeper, announcer, time, config } = this;
    const { plan, memory } = decision;
    const dryRun = config.dryRun ?? false;
    const acting = !dryRun && !this.paused;
    // Listeners keep the plan, while the executor goes on changing the memory.
    plan.memory = structuredClone(memory);
    if (!acting) withhold(decision, situation.memory, dryRun);
    announcer.emit("planned", { plan, acting });
    announcer.warn([...time.warnings(), ...plan.warnings, ...(keeper.trimmed ? [TRIMMED] : [])]);
    const save = () => keeper.save(memory, call, time.now());
    if (!dryRun) await save();
    keeper.memory = memory;
    for (const notice of decision.notices) if (acting || notice[0] !== "replacementStarted") announcer.emit(...notice);
    for (const notice of acting || dryRun ? [] : calledOff(situation.memory, decision.notices))
      announcer.emit(...notice);
    if (dryRun) return;

    const act: Act = {
      get now() {
        return time.now();
      },
      settings: situation.settings,
      memory,
      notify: announcer.emit,
      decision,
      snapshot: this.snapshot,
      cluster: config.cluster,
      provider: config.provider,
      call,
      save: inTurn(save),
      paused: () => !acting || this.paused,
      async attempt(step) {
        try {
          return await step();
        } catch (error) {
          if (signal.aborted || (error instanceof BellowsError && error.code === "state-conflict")) throw error;
          announcer.fault(error, "acting");
          return undefined;
        }
      },
    };
    await execute(act, this.marker);
  }
}

/** Makes calls that overlap run one after another. After one fails, all later ones do. */
function inTurn(work: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  return () => {
    last = last.then(work);
    return last;
  };
}
