import type { NamedEvent } from "../api/events.ts";
import type { ClusterView, Observation } from "../groups/view.ts";
import type { Command } from "../memory/commands.ts";
import { STEPS } from "../memory/commands.ts";
import type { PlannerMemory } from "../memory/memory.ts";
import { copyOf, type Immutable } from "../util/immutable.ts";
import { type Blocker, reasonOf } from "./blocker.ts";
import { enter, hasBegun, isActiveCommand, isForced, removalPurposeOf } from "./command.ts";
import { nodeKey, RetryTimes, renewalKey, type Setback } from "./retry-after.ts";

/** How long a family is left alone after a failed move; it doubles with each further move. */
const FAILED_MOVE_MS = 5 * 60_000;
/** A family that was moved rests too, so that no mistake can move it round and round. */
const MOVED_MS = 30_000;

/** How long a group is left alone after a failure that its next due node would meet too; it doubles likewise. */
const FAILED_RENEWAL_MS = 30 * 60_000;

type Emit = Observation["emit"];
type Circumstances = Pick<ClusterView, "now" | "time" | "settings">;

function eventOfEnd(command: Immutable<Command>, outcome: "done" | "given-up", why: Blocker): NamedEvent | undefined {
  const { nodes, drain, move, replacement } = command;
  const { message } = why;
  const [first] = nodes;
  if (first && command.reason === "relocation")
    return ["relocationFinished", { from: move?.from ?? first.name, outcome, message }];
  if (first && command.action === "renew")
    return ["renewalAborted", { node: first.name, uid: first.uid, group: first.group, reason: reasonOf(why) }];
  if (replacement) return ["replacementFinished", { nodes: [...replacement.nodes], outcome, message }];
  return (
    drain && first && ["drainAborted", { node: first.name, uid: first.uid, group: first.group, reason: reasonOf(why) }]
  );
}

/** The commands under way, with what their ends leave behind. Each stage of a plan, and the executor, has its own. */
export class CommandList {
  readonly retryTimes: RetryTimes;
  /** What has happened to the commands since they were stored, unless `emit` is told at once. */
  readonly events: NamedEvent[] = [];
  private readonly commands = new Set<Command>();
  private readonly drained = new Set<string>();
  private readonly launches = new Map<string, Command>();
  private readonly emit: Emit;
  private readonly circumstances: Circumstances;

  constructor(circumstances: Circumstances, from: Pick<PlannerMemory, "commands" | "retryAfter">, emit?: Emit) {
    this.emit = emit ?? ((...event) => void this.events.push(event));
    this.circumstances = circumstances;
    for (const command of from.commands) this.add(command);
    this.retryTimes = new RetryTimes(from.retryAfter);
  }

  /** As they are now, oldest first. */
  get all(): Command[] {
    return [...this.commands];
  }

  /** Whether the node is being drained, or has been. */
  isDrained(name: string): boolean {
    return this.drained.has(name);
  }

  /** The command that waits for room for the node's pods, if it is due. */
  renewalOf(name: string): Command | undefined {
    const command = this.launches.get(name);
    return command?.action === "renew" ? command : undefined;
  }

  /** Whether a command is making room for the node's pods, and will have it drained. */
  hasTurn(name: string): boolean {
    return this.launches.has(name);
  }

  /** Only the gate adds a new command. */
  add(command: Command): void {
    this.commands.add(command);
    if (command.drain) for (const { name } of command.nodes) this.drained.add(name);
    if (command.action === "renew" || command.action === "replace")
      for (const { name } of command.nodes) this.launches.set(name, command);
  }

  /** A list to go on from, leaving this one as it is. */
  copy(): CommandList {
    const { commands, retryAfter } = this.stored();
    const copy = new CommandList(this.circumstances, {
      commands: commands.map((each) => copyOf<Command>(each)),
      retryAfter,
    });
    copy.events.push(...this.events);
    return copy;
  }

  stored(): Pick<PlannerMemory, "commands" | "retryAfter"> {
    return { commands: this.all, retryAfter: this.retryTimes.records(this.circumstances.time) };
  }

  /** The drains that have yet to terminate their node. */
  drains(): Command[] {
    return this.all.filter((command) => command.drain && isActiveCommand(command));
  }

  /** Drops the command without a word, which lifts its taints. */
  forget(command: Command): void {
    this.commands.delete(command);
    if (command.drain) for (const { name } of command.nodes) this.drained.delete(name);
    for (const { name } of command.nodes) if (this.launches.get(name) === command) this.launches.delete(name);
  }

  /** Ends a move or a replacement that has done its work. */
  complete(command: Command, message: string): void {
    this.end(command, "done", { code: "leaving", message });
    if (command.move)
      this.rest({ key: command.move.key, initialMs: MOVED_MS, message: "they were moved a short while ago" });
  }

  /** Ends a command for a cause that has nothing to do with it. A move that has not begun was never announced. */
  withdraw(command: Command, why: Blocker): void {
    if (command.reason === "relocation" && !hasBegun(command)) this.forget(command);
    else this.end(command, "given-up", why);
  }

  /** Ends a command whose grounds have gone. If it has evicted in vain, that counts as a failure. */
  callOff(command: Command, why: Blocker): void {
    if (command.evictedAt === undefined) this.withdraw(command, why);
    else this.fail(command, why);
  }

  /** Ends the command, and has what it was about left alone for a while. */
  fail(command: Command, why: Blocker): void {
    const { move, drain, nodes, renewal } = command;
    const vetoed = why.code === "vetoed";
    if (drain && isForced(command) && hasBegun(command) && !vetoed && why.code !== "node-protected") {
      // It starts over, with the taint in place.
      drain.empty = false;
      enter(command, this.circumstances.now, STEPS.drain.slice(STEPS.drain.indexOf("settle")));
      return;
    }
    this.end(command, "given-up", why);
    if (move && !vetoed)
      this.rest({ key: move.key, initialMs: FAILED_MOVE_MS, message: `the last move was given up (${why.message})` });
    const initialMs = this.circumstances.settings.scaleDown.delayAfterFailureMs;
    const message = drain ? `its last drain was called off (${why.message})` : why.message;
    for (const { name, uid } of nodes)
      if (drain || renewal || (vetoed && name === why.node))
        this.rest({ key: nodeKey(uid), initialMs, message, vetoed });
    // Its pods may have been left without room, and the next node would fare no better.
    if (renewal?.strategy === "in-place" && command.evictedAt !== undefined) this.restRenewals(command, why);
  }

  /** Has the due nodes of the command's group left alone for a while. */
  restRenewals({ nodes }: Command, why: Blocker): void {
    for (const { name, group } of nodes)
      this.rest({
        key: renewalKey(group),
        initialMs: FAILED_RENEWAL_MS,
        message: `renewing ${name} failed (${why.message})`,
      });
  }

  /** Records that the drain's instance is terminated. */
  terminated(command: Command): void {
    const { now } = this.circumstances;
    const { drain, nodes } = command;
    enter(command, now, ["await-deletion"]);
    if (!drain) return;
    const facts = { purpose: removalPurposeOf(command), empty: drain.empty, unneededForMs: now - drain.unneededSince };
    for (const { name, uid, group } of nodes) this.emit("scaledDown", { node: name, uid, group, ...facts });
  }

  private end(command: Command, outcome: "done" | "given-up", why: Blocker): void {
    this.forget(command);
    const event = eventOfEnd(command, outcome, why);
    if (event) this.emit(...event);
  }

  private rest(setback: Setback): void {
    this.retryTimes.add(setback, this.circumstances.now);
  }
}

/** The names of the groups that lost a node in these events. */
export const groupsShrunkIn = (events: readonly NamedEvent[]): Set<string> =>
  new Set(events.flatMap(([name, event]) => (name === "scaledDown" ? event.group : [])));
