import { z } from "zod";

const text = z.string();
const number = z.number();

export const storedGang = z.object({
  id: text,
  /** When it was asked for. */
  since: number,
  /** The orders of the present try. A gang's order that no record names is given back. */
  orders: z.array(z.object({ key: text, group: text, zone: text, count: number })),
  /** Where tries fell short. An empty zone stands for all. */
  failures: z.array(z.object({ group: text, zone: text, at: number, count: number })),
  provisionedAt: number.optional(),
  /** The most pods of each set that have been seen at once, so that those that finish are not awaited again. */
  arrived: z.array(number).optional(),
  failed: z.boolean().optional(),
});

export type GangRecord = z.infer<typeof storedGang>;

export const orderKeysOf = (records: readonly GangRecord[]): Set<string> =>
  new Set(records.flatMap(({ orders }) => orders.map(({ key }) => key)));
