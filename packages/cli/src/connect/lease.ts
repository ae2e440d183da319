import type { LeaderOptions } from "@bellows/kube-adapter";
import { badFlag } from "../errors.ts";
import type { Flags } from "../flags/parse.ts";

type Lease = Required<
  Pick<LeaderOptions, "namespace" | "name" | "leaseDurationMs" | "renewDeadlineMs" | "retryPeriodMs">
>;

/** The Lease that must be held in order to write, or `undefined` if the flags ask for none. */
export function leaseOf(flags: Flags): Lease | undefined {
  if (flags.bool("dry-run") || !flags.bool("leader-elect")) return undefined;
  const names = ["leader-elect-retry-period", "leader-elect-renew-deadline", "leader-elect-lease-duration"];
  const [retryPeriodMs = 0, renewDeadlineMs = 0, leaseDurationMs = 0] = names.map((name) => flags.number(name));
  if (!(retryPeriodMs > 0 && retryPeriodMs < renewDeadlineMs && renewDeadlineMs < leaseDurationMs)) {
    throw badFlag(`it must hold that 0 < ${names.map((name) => `--${name} (${flags.text(name)})`).join(" < ")}`);
  }
  const [namespace, name] = [flags.text("namespace"), flags.text("leader-elect-resource-name")];
  return { namespace, name, leaseDurationMs, renewDeadlineMs, retryPeriodMs };
}
