import type { Slot } from "../cluster/slot.ts";
import type { Check, Prepare } from "./check.ts";

export const custom: Prepare = ({ shape }, sandbox) =>
  (sandbox.extensions.predicates ?? []).map((predicate): Check => {
    const { name } = predicate;
    const refusal = ({ node }: Slot) =>
      sandbox.guarded(`predicate ${name}`, () => predicate.refuse(shape.traits, node), "it threw an error");
    return {
      nodeOnly: true,
      passes: (slot) => refusal(slot) === undefined,
      explain: (slot) => ({ code: "custom-predicate", subject: name, message: `${name}: ${refusal(slot)}` }),
    };
  });
