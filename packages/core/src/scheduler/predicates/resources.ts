import { formatAmount } from "../../model/quantity.ts";
import { type Columns, shortColumn, type Vector } from "../../model/resources.ts";
import type { Check } from "./check.ts";

export const resources = (need: Readonly<Vector>, columns: Columns): Check => ({
  passes: ({ free }) => shortColumn(need, free) < 0,
  explain({ free, node }) {
    // By name, since columns are numbered in the order in which objects arrived.
    const [subject = ""] = columns.names.filter((_, i) => (need[i] ?? 0) > Math.max(0, free[i] ?? 0)).sort();
    const column = columns.of(subject);
    const wanted = formatAmount(subject, need[column] ?? 0);
    const found = formatAmount(subject, Math.max(0, free[column] ?? 0));
    const all = formatAmount(subject, node.room[column] ?? 0);
    const message = `the pod needs ${wanted} of ${subject}; the node has ${found}${found === all ? "" : ` free of ${all}`}`;
    return { code: "insufficient-resource", subject, wanted, found, message };
  },
});
