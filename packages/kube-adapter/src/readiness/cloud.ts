import type { Clock, CloudProvider, NodeGroup, Permission } from "@bellows/core";
import { caller, check, GroupReader, messageOf } from "@bellows/core/internal";
import { z } from "zod";
import { blocker, type Findings, type Problem } from "./findings.ts";

const answer: z.ZodType<Permission[]> = z.array(
  z.object({
    name: z.string(),
    state: z.enum(["granted", "missing", "unknown"]),
    importance: z.enum(["essential", "needed", "optional"]),
    neededFor: z.string(),
    remedy: z.string().optional(),
    detail: z.string().optional(),
  }),
);

const untold = (detail: string): Permission => ({
  name: "the cloud's writes",
  state: "unknown",
  importance: "essential",
  neededFor: "ordering and removing nodes",
  detail,
});

function* problemsOf(groups: readonly NodeGroup[], permissions: readonly Permission[]): Iterable<Problem> {
  const problem = (importance: Problem["importance"], message: string): Problem => ({
    importance,
    code: "provider-failed",
    message,
  });
  // Groups may be made later, so a process that finds none still starts.
  if (groups.length === 0) yield problem("needed", "The cloud lists no node group, so there is nothing to scale");
  const unreadable = groups.every(({ malformed }) => malformed !== undefined) ? "essential" : "needed";
  const warned = new Map<string, string[]>();
  for (const { name, malformed, cannotGrow, cannotShrink, warnings = [] } of groups) {
    if (malformed !== undefined) yield problem(unreadable, `Group ${name} is left alone: ${malformed}`);
    if (cannotGrow !== undefined) yield problem("optional", `Group ${name} cannot grow: ${cannotGrow}`);
    if (cannotShrink !== undefined) yield problem("optional", `Group ${name} cannot shrink: ${cannotShrink}`);
    for (const warning of warnings) warned.set(warning, [...(warned.get(warning) ?? []), name]);
  }
  const missing = permissions.filter(({ state }) => state === "missing");
  for (const [warning, [first, ...others]] of warned) {
    if (missing.some(({ name }) => warning.includes(name))) continue;
    yield problem("optional", `Group ${first}${others.length > 0 ? ` and ${others.length} more` : ""}: ${warning}`);
  }
}

/** Lists the cloud as a pass does. Unless Bellows is only to read, it also asks the provider about its permissions. */
export async function checkCloud(
  provider: CloudProvider,
  { clock, timeoutMs, dryRun }: { clock: Clock; timeoutMs: number; dryRun: boolean },
  signal: AbortSignal,
): Promise<Findings> {
  const call = caller(clock, signal, timeoutMs);
  let groups: NodeGroup[];
  try {
    groups = await new GroupReader(provider).read(call);
  } catch (error) {
    signal.throwIfAborted();
    return { permissions: [], problems: [blocker(error, "No pass is made until the cloud can be listed")] };
  }
  const ask = async (signal: AbortSignal) => {
    if (!provider.checkPermissions) return [untold("This provider cannot tell without writing")];
    return check(answer, await provider.checkPermissions(groups, signal), "its answer", "provider-failed");
  };
  const permissions = dryRun
    ? []
    : await call("asking the provider about its permissions", "provider-failed", ask).catch((error) => {
        signal.throwIfAborted();
        return [untold(messageOf(error))];
      });
  return { permissions, problems: [...problemsOf(groups, permissions)], groups: groups.map(({ name }) => name) };
}
