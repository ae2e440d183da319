import type { Reason, StayCode } from "../api/reasons.ts";
import type { Pod } from "../model/pod.ts";

/** Why pods may not leave a node. */
export interface Blocker extends Reason<StayCode> {
  /** Whether it passes by itself, and so says nothing of whether the node is needed. */
  readonly temporary?: boolean;
  /** The node concerned, where the message does not name it. */
  readonly node?: string;
}

export const forNow = (code: StayCode, message: string): Blocker => ({ code, message, temporary: true });

/** The part that plans and events show. */
export const reasonOf = ({ temporary, node, ...reason }: Blocker): Reason<StayCode> => reason;

/** Why a node stays, if the pod that would be left without room is a virtual one. */
export function heldRoomBlocker({ holdsFor }: Pod): Blocker | undefined {
  if (!holdsFor) return undefined;
  return holdsFor.purpose === "headroom"
    ? { code: "headroom", message: `headroom ${holdsFor.name} would fall short without it` }
    : { code: "booked", message: `gang ${holdsFor.name} needs its room` };
}
