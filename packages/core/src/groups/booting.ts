import { filterRecord, own } from "../collections.ts";
import { HOSTNAME, labelOf, ZONE } from "../model/labels.ts";
import type { Node } from "../model/node.ts";
import { isWorkload } from "../model/pod.ts";
import { isHard, tolerates } from "../model/taints.ts";
import type { Survey } from "../plan/pass.ts";
import { nodeFrom, type Template } from "../template/build.ts";
import { missingDevices, UNCERTAIN_MS } from "../template/devices.ts";
import { isDisruptionTaint, isPassingTaint, isStartupTaint, sameTaint } from "../template/passing.ts";
import { backOff } from "./backoff.ts";
import { type Group, isActive, type Member, templateIn } from "./group.ts";

/** A node first seen later than this may already have lost or gained taints. */
const BIRTH_MS = 2 * 60_000;

/** Keeps a record for each young node. Those whose boot is not over are `booting` until `settleBoots` says more. */
export function noteNewborns({ now }: Pick<Survey, "now">, group: Group): void {
  const before = new Map(group.memory.newborns.map((newborn) => [newborn.uid, newborn]));
  group.memory.newborns = [];
  for (const member of group.members.filter(isActive)) {
    const { node, instance } = member;
    const known = before.get(node.uid);
    // A warm instance that resumes keeps its old Node.
    const age = now - Math.max(node.createdAt, instance.launchedAt ?? 0);
    if (age >= group.settings.bootTimeoutMs && known?.settled !== false) continue;
    const newborn = known ?? {
      uid: node.uid,
      born: now - node.createdAt < BIRTH_MS ? [...node.taints] : undefined,
      settled: false,
    };
    group.memory.newborns.push(newborn);
    if (!newborn.settled) member.status = "booting";
  }
}

const isStarting = ({ settings }: Survey, node: Node) =>
  !node.ready || node.taints.some((taint) => isStartupTaint(taint, settings));

/** Whether a device plug-in or a storage driver has yet to report on the node. */
function awaitsReports({ now, state, sandbox }: Survey, { node, group }: Member, template: Template): boolean {
  const isWanted = (name: string) => [...state.pending].some(({ shape }) => own(shape.requests, name));
  const isAwaited = (name: string) =>
    !group.source.template.uncertainResources?.includes(name) ||
    (now - node.createdAt < UNCERTAIN_MS && isWanted(name));
  if (missingDevices(node, template.allocatable).some(isAwaited)) return true;
  return Object.keys(template.storage ?? {}).some((name) => !sandbox.storage.capacity.hasRoom(node, name, 0));
}

function stillBoots(survey: Survey, member: Member, template: Template): boolean {
  const { node } = member;
  if (node.cordoned || node.taints.some(isDisruptionTaint)) return false;
  if (isStarting(survey, node) || awaitsReports(survey, member, template)) return true;
  const foreign = node.taints.filter(
    (taint) =>
      isHard(taint) && !isPassingTaint(taint, survey.settings) && !template.taints.some((t) => sameTaint(t, taint)),
  );
  // A taint that a pod on the node does not tolerate came after that pod, so it is no start-up taint.
  const pods = survey.state.load(node.name).pods.filter(isWorkload);
  if (foreign.some((taint) => pods.some(({ shape }) => !tolerates(shape.tolerations, taint)))) return false;
  const isLate = (key: string) => labelOf(node.labels, key) === undefined && !template.assumed.includes(key);
  return foreign.length > 0 || Object.keys(template.labels).some(isLate);
}

/** Ends the boot of each node that matches its template or is out of time. Returns whether any ended. */
export function settleBoots(survey: Survey, group: Group): boolean {
  const newborns = new Map(group.memory.newborns.map((newborn) => [newborn.uid, newborn]));
  let ended = false;
  for (const member of group.members) {
    const { node, instance } = member;
    if (member.status === "ready" && isStarting(survey, node)) member.status = "unready";
    const newborn = member.status === "booting" && newborns.get(node.uid);
    const template = newborn && templateIn(group, node.zone);
    if (!newborn || !template) continue;
    const late =
      !group.stale && survey.now - Math.max(node.createdAt, instance.launchedAt ?? 0) >= group.settings.bootTimeoutMs;
    if (!late && stillBoots(survey, member, template)) continue;
    newborn.settled = ended = true;
    member.status = isStarting(survey, node) ? "unready" : "ready";
    if (late && member.status === "unready") {
      backOff(survey, group.memory, template.zone, "timeout", `node ${node.name} did not become ready in time`);
    }
  }
  return ended;
}

/**
 * A booting node as it will be. One that we ordered counts as what was ordered: the template is only corrected once
 * it has booted, and until then every node bought in its place would be just as wrong.
 */
export function standIn({ sandbox }: Survey, { node, group, ordered }: Member): Node {
  const template = templateIn(group, node.zone);
  if (!template) return node;
  const future = nodeFrom(template, node.name, sandbox.columns);
  const least = (name: string) => (ordered ? (own(future.allocatable, name) ?? 0) : 0);
  const shown = filterRecord(node.allocatable, (name, amount) => amount > least(name));
  const allocatable = { ...future.allocatable, ...shown };
  // Its host name and zone are its own in any case, since the pods that are bound to it count there.
  const seen = filterRecord(node.labels, (key) => !ordered || key === HOSTNAME || key === ZONE);
  const labels = { ...future.labels, ...seen };
  return {
    ...node,
    labels,
    taints: future.taints,
    allocatable,
    room: sandbox.columns.vector(allocatable),
    ready: true,
    features: ordered ? future.features : node.features,
    expectedStorage: future.expectedStorage,
  };
}
