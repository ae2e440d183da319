import type { Act } from "./act.ts";
import { advanceDrains } from "./draining.ts";
import type { Marker } from "./marking.ts";
import { advanceMove } from "./moving.ts";
import { removeUnregistered, resizeGroups } from "./resize.ts";

/** Carries out a plan whose memory has been stored. Orders go first, since pods are waiting for them. */
export async function execute(act: Act, marker: Marker): Promise<void> {
  await resizeGroups(act);
  await act.save();
  await removeUnregistered(act);
  const unmarked = await marker.sync(act);
  const marked = () => [act.memory.drains.length, act.memory.move?.key].join();
  const before = marked();
  await advanceMove(act, unmarked);
  await advanceDrains(act, unmarked);
  await act.save();
  // A node whose drain was called off is given back at once.
  if (marked() !== before) await marker.sync(act);
}
