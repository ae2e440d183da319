import type { ManagedNode } from "../groups/group.ts";
import { hasOrderInDoubt } from "../groups/orders.ts";
import type { ClusterView } from "../groups/view.ts";
import { type Command, type CommandReason, STEPS } from "../memory/commands.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { digest, entry } from "../util/collections.ts";
import { type Blocker, forNow } from "./blocker.ts";
import { canCallOff, commandNodeOf, hasBegun, isForced, namesOf } from "./command.ts";
import type { CommandList } from "./command-list.ts";
import { DisruptionBudgets } from "./disruption-budgets.ts";
import { lateArrival, nodeProtection, protectionOf, type Rules, rulesIn, unreadableBlocker } from "./eviction-rules.ts";
import { MinimumLimits } from "./minimum-limits.ts";
import { healthBlocker, stateBlocker } from "./node-health.ts";
import { PdbTracker } from "./pdb-tracker.ts";
import { nodeKey } from "./retry-after.ts";
import type { DrainRules } from "./simulate-drain.ts";
import { isLastReplica, SurgeRules } from "./surge.ts";
import { NEVER_REPLACED } from "./zero-or-max.ts";

/** A removal of pods that a method asks for. */
export interface Proposal {
  readonly reason: CommandReason;
  /** After a `move` the nodes stay. A `replace` or `renew` buys first, and has its nodes drained as the gate allows by then. */
  readonly action: "drain" | "replace" | "renew" | "move";
  /** Whether the cloud will launch another instance for each, so that no minimum is at stake. */
  readonly refill?: boolean;
  /** The pods to evict, by the name of their node. */
  readonly evictions: ReadonlyMap<string, readonly Pod[]>;
}

export type Admission =
  { readonly ok: true; readonly command: Command } | { readonly ok: false; readonly blocker: Blocker };

/** How long the drain hook's consent to a purchase holds. */
export const APPROVAL_MS = 5 * 60_000;

/** How long a node is taken to need from order to drain, beyond its group's last boot, and if none has been timed. */
const LAUNCH = { marginMs: 2 * 60_000, usualBootMs: 5 * 60_000 };

export const SWITCHED_OFF = forNow("scale-down-disabled", "scale-down is switched off");

const podsOf = ({ evictions }: Proposal) => [...evictions.values()].flat();

/** The one way to a command. It applies every guard to every method, and keeps count of what this pass has used. */
export class Gate implements DrainRules {
  readonly pdbs: PdbTracker;
  readonly cutoff: number;
  private readonly view: ClusterView;
  private readonly commands: CommandList;
  readonly rules: Rules;
  /** By whether they count launches. */
  private readonly lazyBudgets = new Map<boolean, DisruptionBudgets>();
  private lazyMinimums: MinimumLimits | undefined;

  constructor(view: ClusterView, commands: CommandList) {
    const { settings, state } = view;
    this.view = view;
    this.commands = commands;
    this.pdbs = new PdbTracker(state);
    this.cutoff = settings.expendablePriorityCutoff;
    const surgeRules = new SurgeRules(state, settings, this.pdbs);
    this.pdbs.maySurge = (pod) => surgeRules.deploymentOf(pod) !== undefined;
    this.rules = rulesIn(view.sandbox, view, this.pdbs);
  }

  /** Whether a drain of its node would start the pod's successor first. */
  readonly surges = (pod: Pod): boolean =>
    this.pdbs.maySurge(pod) &&
    (this.pdbs.pins(pod) || isLastReplica(this.view.state, pod, ({ nodeName }) => nodeName === pod.nodeName));

  /** Why annotations or rules keep these pods on the node. By default, all its pods. */
  protection(node: Node, pods = this.view.state.load(node.name).pods): Blocker | undefined {
    return unreadableBlocker(this.view.state, node, pods) ?? protectionOf(node, pods, this.rules);
  }

  /** Why pods may not leave the node, however few others do. */
  nodeBlocker(name: string, pods?: readonly Pod[]): Blocker | undefined {
    const { view } = this;
    const node = view.managedNodes.get(name)?.node;
    const blocker =
      (node && this.protection(node, pods)) ??
      healthBlocker(view, name) ??
      (view.settings.scaleDown.enabled ? undefined : SWITCHED_OFF) ??
      (this.commands.isDrained(name) ? forNow("leaving", "it is being drained") : undefined) ??
      this.commands.retryTimes.blocker(nodeKey(node?.uid ?? ""), view.now);
    return blocker && { ...blocker, node: name };
  }

  /** Why the proposal would be refused now. The node budgets need room for one of its nodes, not for all. */
  blocker(proposal: Proposal): Blocker | undefined {
    const isMove = proposal.action === "move";
    for (const [name, pods] of proposal.evictions) {
      // A forced drain passes over the pods that may not go.
      const blocker = this.nodeBlocker(name, isForced(proposal) ? [] : isMove ? pods : undefined);
      if (blocker) return blocker;
    }
    if (isForced(proposal))
      return this.nodesOf(proposal)
        .map(([managed]) => stateBlocker(managed))
        .find(Boolean);
    const pdb = this.pdbs.blocker(podsOf(proposal), isMove);
    if (pdb) return pdb;
    for (const [managed, pods] of this.nodesOf(proposal)) {
      const budgets = this.budgetsFor(managed);
      const blocker =
        this.removalBlocker(managed, proposal) ??
        (proposal.action === "renew" ? undefined : budgets.rateBlocker(managed)) ??
        budgets.blocker(managed, pods.length === 0, proposal.reason);
      if (blocker) return { ...blocker, node: managed.node.name };
    }
    return undefined;
  }

  /** Whether a node budget allows no such node at all now. */
  isClosed(managed: Readonly<ManagedNode>, reason: CommandReason): boolean {
    return this.view.settings.disruption.budgets.length > 0 && this.budgets(true).nodeBudgets.isClosed(managed, reason);
  }

  /** The limit of zero that holds the node, if one does. */
  standstill(managed: Readonly<ManagedNode>, empty: boolean, reason: CommandReason): Blocker | undefined {
    if (this.isClosed(managed, reason)) return this.budgets(true).nodeBudgets.blocker(managed, reason);
    const { maxDrains, maxEmptyRemovals, maxUnreadyRemovals } = this.view.settings.scaleDown;
    const isBarred = empty ? maxEmptyRemovals === 0 : maxDrains === 0 || managed.group.settings.maxDrainPercent === 0;
    return isBarred || (managed.status === "unready" && maxUnreadyRemovals === 0)
      ? { code: "drain-limit", message: "no such node may be drained" }
      : undefined;
  }

  /** Whether the node is likely to be refused however long it waited its turn. */
  isStuck(managed: Readonly<ManagedNode>, empty: boolean, reason: CommandReason): boolean {
    // Also between its tries: two such nodes would otherwise take the same room from each other for ever.
    return (
      this.commands.retryTimes.has(nodeKey(managed.node.uid)) || this.standstill(managed, empty, reason) !== undefined
    );
  }

  /** Starts a command for the proposal, or says why not. `buys` is whether nodes are ordered with it. */
  admit(proposal: Proposal, details: Partial<Command> = {}, buys = false): Admission {
    const blocker = this.blocker(proposal) ?? (buys ? this.askBeforeBuying(proposal) : undefined);
    return blocker ? { ok: false, blocker } : { ok: true, command: this.take(proposal, details) };
  }

  /** Starts all the drains or none. The node budgets need room for one of them. */
  admitTogether(drains: readonly (readonly [Proposal, Partial<Command>])[]): Blocker | undefined {
    const blocker = this.blockerOfAll(drains.map(([proposal]) => proposal));
    if (!blocker) for (const [proposal, details] of drains) this.take(proposal, details);
    return blocker;
  }

  /** Why drains that must start together would be refused now. */
  blockerOfAll([first, ...others]: readonly Proposal[]): Blocker | undefined {
    const evictions = first && new Map([first, ...others].flatMap((each) => [...each.evictions]));
    return evictions && this.blocker({ ...first, evictions });
  }

  private take(proposal: Proposal, details: Partial<Command>): Command {
    const { action } = proposal;
    if (action === "renew" || action === "replace") this.holdTurn(proposal);
    else {
      this.pdbs.spend(podsOf(proposal));
      for (const [managed, pods] of this.nodesOf(proposal)) {
        for (const budgets of new Set([this.budgets(true), ...this.lazyBudgets.values()]))
          budgets.take(managed, pods.length === 0, proposal.reason);
        if (action === "drain" && !proposal.refill) this.minimums().take(managed);
      }
    }
    return this.start(proposal, action, details);
  }

  /**
   * Nothing is bought for nodes that a window will hold by the time it is ready, or that the drain hook has not agreed
   * to. Has the hook asked, and says so, if that is due.
   */
  askBeforeBuying(proposal: Proposal): Blocker | undefined {
    const { asksHook, memory, now } = this.view;
    for (const [managed] of this.nodesOf(proposal)) {
      const readyBy = now + (managed.group.memory.bootMs ?? LAUNCH.usualBootMs) + LAUNCH.marginMs;
      const window = this.budgetsFor(managed).nodeBudgets.blocker(managed, proposal.reason, readyBy);
      if (window) return { ...window, node: managed.node.name };
    }
    const isApproved = ({ node }: Readonly<ManagedNode>) =>
      memory.approvals.some(({ uid, at }) => uid === node.uid && now - at < APPROVAL_MS);
    if (!asksHook || this.nodesOf(proposal).every(([managed]) => isApproved(managed))) return undefined;
    const isAsked = this.commands.all.some(
      (each) => each.action === "inquire" && namesOf(each).some((name) => proposal.evictions.has(name)),
    );
    const pods = proposal.action === "move" ? podsOf(proposal).map(({ key, uid }) => ({ key, uid })) : undefined;
    if (!isAsked) this.start(proposal, "inquire", { pods });
    if (proposal.action === "renew") this.holdTurn(proposal);
    return forNow("waiting", "the beforeDrain hook has yet to agree");
  }

  /** Gives a drain that is under way first call on budgets and minimums, or says why it must end. */
  resume(command: Command, managed: Readonly<ManagedNode>, pods: readonly Pod[]): Blocker | undefined {
    // One that the hook is delaying takes no evictions from those that can go.
    const isDelayed = this.view.now < (command.askAgainAt ?? 0);
    const { reason, drain } = command;
    const isYetToBegin = !hasBegun(command);
    const blocker = isForced(command)
      ? nodeProtection(managed.node)
      : (this.protection(managed.node) ??
        (drain?.empty && pods[0] ? lateArrival(pods[0]) : undefined) ??
        (isYetToBegin && !isDelayed ? this.pdbs.blocker(pods) : undefined) ??
        (isYetToBegin && this.isClosed(managed, reason)
          ? this.budgets(true).nodeBudgets.blocker(managed, reason)
          : undefined) ??
        (drain?.refill ? undefined : this.minimums().blocker(managed)));
    if (blocker && canCallOff(command)) return blocker;
    if (!drain?.refill) this.minimums().take(managed);
    if (!isDelayed) this.pdbs.spend(pods);
    return undefined;
  }

  /** Why the group or the cluster could not spare the node now. */
  minimumBlocker(managed: Readonly<ManagedNode>): Blocker | undefined {
    return this.minimums().blocker(managed);
  }

  private holdTurn(proposal: Proposal): void {
    for (const [managed] of this.nodesOf(proposal)) this.budgets(true).count(managed, false, proposal.reason);
  }

  private removalBlocker(managed: Readonly<ManagedNode>, { action, refill, reason }: Proposal): Blocker | undefined {
    if (action === "move") return undefined;
    if (managed.group.source.zeroOrMax && reason !== "unneeded" && reason !== "unready") return NEVER_REPLACED;
    // Shrinking the group could make a repeat of the order look new.
    if (hasOrderInDoubt(managed.group)) return forNow("cooldown", "an order of its group has not been answered");
    return stateBlocker(managed) ?? (action === "renew" || refill ? undefined : this.minimumBlocker(managed));
  }

  private start(proposal: Proposal, action: Command["action"], details: Partial<Command>): Command {
    const { now } = this.view;
    const nodes = this.nodesOf(proposal).map(([managed]) => commandNodeOf(managed));
    const id = digest(`${now} ${action} ${nodes.map(({ uid }) => uid)}`);
    const command = { id, reason: proposal.reason, action, nodes, steps: [...STEPS[action]], stepAt: now, ...details };
    this.commands.add(command);
    return command;
  }

  private nodesOf({ evictions }: Proposal) {
    return [...evictions].flatMap(([name, pods]) => {
      const managed = this.view.managedNodes.get(name);
      return managed ? [[managed, pods] as const] : [];
    });
  }

  /** A node that has its turn waits only for drains. If it waited for other launches too, all might wait for ever. */
  private budgetsFor({ node }: Readonly<ManagedNode>): DisruptionBudgets {
    return this.budgets(!this.commands.hasTurn(node.name));
  }

  private budgets(countsLaunches: boolean): DisruptionBudgets {
    return entry(
      this.lazyBudgets,
      countsLaunches,
      () => new DisruptionBudgets(this.view, this.commands.all, countsLaunches),
    );
  }

  private minimums(): MinimumLimits {
    this.lazyMinimums ??= new MinimumLimits(this.view);
    return this.lazyMinimums;
  }
}
