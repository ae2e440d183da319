import type { ExecutionContext } from "./context.ts";
import { advanceDrains } from "./draining.ts";
import { advanceMove } from "./moving.ts";
import { removeUnregistered, resizeGroups } from "./resize.ts";
import type { TaintReconciler } from "./taint-reconciler.ts";

/** Carries out a plan whose memory has been stored. Orders go first, since pods are waiting for them. */
export async function execute(context: ExecutionContext, reconciler: TaintReconciler): Promise<void> {
  await resizeGroups(context);
  await context.save();
  await removeUnregistered(context);
  const unmarked = await reconciler.sync(context);
  const marked = () => [context.memory.drains.length, context.memory.move?.key].join();
  const before = marked();
  await advanceMove(context, unmarked);
  await advanceDrains(context, unmarked);
  await context.save();
  // A node whose drain was called off is given back at once.
  if (marked() !== before) await reconciler.sync(context);
}
