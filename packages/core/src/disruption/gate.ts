import type { Unreadable } from "../cluster/state.ts";
import type { ManagedNode } from "../groups/group.ts";
import { hasOrderInDoubt } from "../groups/orders.ts";
import type { ClusterView } from "../groups/view.ts";
import { type Command, type DisruptionReason, STEPS } from "../memory/commands.ts";
import type { Node } from "../model/node.ts";
import type { Pod } from "../model/pod.ts";
import { digest } from "../util/collections.ts";
import { type Blocker, forNow } from "./blocker.ts";
import { canCallOff, commandNodeOf, hasBegun, namesOf } from "./command.ts";
import type { CommandList } from "./command-list.ts";
import { DisruptionBudgets } from "./disruption-budgets.ts";
import { lateArrival, protectionOf, type Rules } from "./eviction-rules.ts";
import { MinimumLimits } from "./minimum-limits.ts";
import { healthBlocker, stateBlocker } from "./node-health.ts";
import { PdbTracker } from "./pdb-tracker.ts";
import { nodeKey } from "./retry-after.ts";

/** A removal of pods that a method asks for. */
export interface Proposal {
  readonly reason: DisruptionReason;
  /** After a `move` the nodes stay. A `replace` buys first, and has its nodes drained as the gate allows by then. */
  readonly action: "drain" | "replace" | "move";
  /** The pods to evict, by the name of their node. */
  readonly evictions: ReadonlyMap<string, readonly Pod[]>;
}

export type Admission =
  { readonly ok: true; readonly command: Command } | { readonly ok: false; readonly blocker: Blocker };

/** How long the drain hook's consent to a purchase holds. */
export const APPROVAL_MS = 5 * 60_000;

export const SWITCHED_OFF = forNow("scale-down-disabled", "scale-down is switched off");

const podsOf = ({ evictions }: Proposal) => [...evictions.values()].flat();

/** The one way to a command. It applies every guard to every method, and keeps count of what this pass has used. */
export class Gate {
  readonly pdbs: PdbTracker;
  private readonly view: ClusterView;
  private readonly commands: CommandList;
  private readonly rules: Rules;
  private lazyBudgets: DisruptionBudgets | undefined;
  private lazyMinimums: MinimumLimits | undefined;

  constructor(view: ClusterView, commands: CommandList) {
    const { now, settings, sandbox, state } = view;
    this.view = view;
    this.commands = commands;
    this.pdbs = new PdbTracker(state);
    this.rules = {
      now,
      settings,
      extensions: sandbox.extensions,
      isBudgeted: (pod) => this.pdbs.of(pod).length > 0,
      guarded: (extension, call, fallback) => sandbox.guarded(extension, call, fallback),
    };
  }

  /** Why annotations or rules keep these pods on the node. By default, all its pods. */
  protection(node: Node, pods = this.view.state.load(node.name).pods): Blocker | undefined {
    const bears = ({ kind, nodeName, namespace }: Unreadable) =>
      kind === "Pod"
        ? nodeName === node.name
        : kind === "PodDisruptionBudget" && pods.some((pod) => pod.namespace === namespace);
    const { unreadable } = this.view.state;
    const [message] = [...unreadable.values()]
      .filter(bears)
      .map((each) => each.message)
      .sort();
    if (message) return forNow("unreadable-object", `an object that bears on it cannot be read: ${message}`);
    return protectionOf(node, pods, this.rules);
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
      const blocker = this.nodeBlocker(name, isMove ? pods : undefined);
      if (blocker) return blocker;
    }
    const pdb = this.pdbs.blocker(podsOf(proposal), isMove);
    if (pdb) return pdb;
    for (const [managed, pods] of this.nodesOf(proposal)) {
      const blocker =
        (isMove ? undefined : this.removalBlocker(managed)) ?? this.budgets().blocker(managed, pods.length === 0);
      if (blocker) return { ...blocker, node: managed.node.name };
    }
    return undefined;
  }

  /** Whether the node would be refused however long it waited its turn. */
  isStuck(managed: Readonly<ManagedNode>, empty: boolean): boolean {
    if (this.commands.retryTimes.blocker(nodeKey(managed.node.uid), this.view.now)) return true;
    const { maxDrains, maxEmptyRemovals, maxUnreadyRemovals } = this.view.settings.scaleDown;
    if (managed.status === "unready" && maxUnreadyRemovals === 0) return true;
    return empty ? maxEmptyRemovals === 0 : maxDrains === 0 || managed.group.settings.maxDrainPercent === 0;
  }

  /** Starts a command for the proposal, or says why not. */
  admit(proposal: Proposal, details: Partial<Command> = {}): Admission {
    const { action } = proposal;
    const blocker = this.blocker(proposal) ?? (action === "replace" ? this.askBeforeBuying(proposal) : undefined);
    if (blocker) return { ok: false, blocker };
    if (action !== "replace") {
      this.pdbs.spend(podsOf(proposal));
      for (const [managed, pods] of this.nodesOf(proposal)) {
        this.budgets().take(managed, pods.length === 0);
        if (action === "drain") this.minimums().take(managed);
      }
    }
    return { ok: true, command: this.start(proposal, action, details) };
  }

  /** Nothing is bought for nodes that the drain hook has not agreed to. Has it asked, and says so, if that is due. */
  askBeforeBuying(proposal: Proposal): Blocker | undefined {
    const { asksHook, memory, now } = this.view;
    const isApproved = ({ node }: Readonly<ManagedNode>) =>
      memory.approvals.some(({ uid, at }) => uid === node.uid && now - at < APPROVAL_MS);
    if (!asksHook || this.nodesOf(proposal).every(([managed]) => isApproved(managed))) return undefined;
    const isAsked = this.commands.all.some(
      (each) => each.action === "inquire" && namesOf(each).some((name) => proposal.evictions.has(name)),
    );
    const pods = proposal.action === "move" ? podsOf(proposal).map(({ key, uid }) => ({ key, uid })) : undefined;
    if (!isAsked) this.start(proposal, "inquire", { pods });
    return forNow("waiting", "the beforeDrain hook has yet to agree");
  }

  /** Gives a drain that is under way first call on budgets and minimums, or says why it must end. */
  resume(command: Command, managed: Readonly<ManagedNode>, pods: readonly Pod[]): Blocker | undefined {
    // One that the hook is delaying takes no evictions from those that can go.
    const isDelayed = this.view.now < (command.askAgainAt ?? 0);
    const blocker =
      this.protection(managed.node) ??
      (command.drain?.empty && pods[0] ? lateArrival(pods[0]) : undefined) ??
      (hasBegun(command) || isDelayed ? undefined : this.pdbs.blocker(pods)) ??
      this.minimums().blocker(managed);
    if (blocker && canCallOff(command)) return blocker;
    this.minimums().take(managed);
    if (!isDelayed) this.pdbs.spend(pods);
    return undefined;
  }

  private removalBlocker(managed: Readonly<ManagedNode>): Blocker | undefined {
    // Shrinking the group could make a repeat of the order look new.
    if (hasOrderInDoubt(managed.group)) return forNow("cooldown", "an order of its group has not been answered");
    return stateBlocker(managed) ?? this.minimums().blocker(managed);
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

  private budgets(): DisruptionBudgets {
    this.lazyBudgets ??= new DisruptionBudgets(this.view, this.commands.all);
    return this.lazyBudgets;
  }

  private minimums(): MinimumLimits {
    this.lazyMinimums ??= new MinimumLimits(this.view);
    return this.lazyMinimums;
  }
}
