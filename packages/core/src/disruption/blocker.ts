import type { Reason, StayCode } from "../api/reasons.ts";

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
