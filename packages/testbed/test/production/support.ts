import { fileURLToPath } from "node:url";
import { waitFor } from "../../src/index.ts";

export const example = (name) => fileURLToPath(new URL(`../../../../examples/deploy/${name}`, import.meta.url));
/** A question about permissions is sent like a write, and changes nothing. */
export const isWrite = ({ verb, resource }) =>
  !["get", "list", "watch"].includes(verb) && resource !== "selfsubjectaccessreviews";

/** Only waiting times are shortened. `--v=5` logs each pass. */
export const QUICK = [
  "--v=5",
  "--address=127.0.0.1:0",
  "--scan-interval=200ms",
  "--batch-window=100ms",
  "--scale-down-unneeded-time=500ms",
  "--scale-down-delay-after-add=0s",
  "--scale-down-delay-after-failure=500ms",
  "--node-delete-delay-after-taint=200ms",
  "--max-drain-percent=100",
];

/** Waits until these replicas have made `count` further passes between them, without failing. */
export function passes(count, ...replicas) {
  const made = () => replicas.flatMap((replica) => replica.said("pass finished")).filter(({ ok }) => ok).length;
  const before = made();
  return waitFor(`${count} passes`, () => made() >= before + count);
}

/** What an autoscaler has left on nodes. */
export async function marksOn(plane) {
  return (await plane.list("Node")).flatMap(({ metadata, spec }) =>
    [
      ...(spec.taints ?? []).map(({ key }) => key).filter((key) => /ClusterAutoscaler|^bellows/.test(key)),
      ...Object.keys(metadata.annotations ?? {}).filter((key) => key.startsWith("bellows/")),
      ...(spec.unschedulable ? ["cordon"] : []),
    ].map((mark) => `${metadata.name} ${mark}`),
  );
}

/** The end of a replica's log, for a failed test. */
export const endOfLog = ({ log }) =>
  log
    .filter(({ level }) => level !== "debug")
    .slice(-40)
    .map((line) => JSON.stringify(line))
    .join("\n");
