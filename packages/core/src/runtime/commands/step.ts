import type { Blocker } from "../../disruption/blocker.ts";
import type { Command } from "../../memory/commands.ts";
import type { ExecutionContext } from "../context.ts";
import { type FreshNode, type Inspection, inspect } from "./inspect.ts";

/** What came of trying a command's present step. */
export type StepResult =
  { readonly is: "done" } | { readonly is: "waiting" } | { readonly is: "failed"; readonly blocker: Blocker };

export const DONE: StepResult = { is: "done" };
export const WAITING: StepResult = { is: "waiting" };
export const failedBy = (blocker: Blocker): StepResult => ({ is: "failed", blocker });
export const failure = (message: string): StepResult => failedBy({ code: "drain-failed", message });

/** One command in one pass. */
export class CommandRun {
  readonly context: ExecutionContext;
  readonly command: Command;
  private inspection: Inspection | undefined;

  constructor(context: ExecutionContext, command: Command) {
    this.context = context;
    this.command = command;
  }

  /** Gives `work` the command's nodes from the API server, if the rules still let their pods leave. */
  async withNodes(work: (nodes: FreshNode[]) => StepResult | Promise<StepResult>): Promise<StepResult> {
    this.inspection ??= await inspect(this.context, this.command);
    return this.inspection.ok ? work(this.inspection.nodes) : failedBy(this.inspection.blocker);
  }

  /** Has the nodes read again, after anything that may have taken long. */
  forgetNodes(): void {
    this.inspection = undefined;
  }
}
