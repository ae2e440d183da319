import { Field } from "./field.ts";
import type { Fields, InputObject } from "./objects.ts";

const SYSTEM_PRIORITIES: Fields = { "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000 };
const NODE_TROUBLE = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
const DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class";

export const namespaceOf = (object: Field): string => object.get("metadata", "namespace").text() || "default";

const containersOf = (spec: Field) => [...spec.get("containers").list(), ...spec.get("initContainers").list()];

/**
 * Does to new pods and claims what the API server's admission would, going by the classes and ranges in the input.
 * Defaults that need no other object, such as requests from limits, are core's.
 */
export class Admission {
  private readonly known: Field[] = [];

  constructor(private readonly warn: (message: string) => void) {}

  learn(object: InputObject): void {
    if (["PriorityClass", "RuntimeClass", "StorageClass", "LimitRange"].includes(object.kind)) {
      this.known.unshift(Field.of(object));
    }
  }

  /** Changes `template`, a pod or a pod template, where it stands. */
  admitPod(template: Field, namespace: string): void {
    const spec = template.get("spec");
    this.applyLimitRanges(spec, namespace);
    this.applyPriority(spec);
    this.applyRuntimeClass(spec);
    const tolerations = spec.get("tolerations").list();
    const tolerated = (key: string) =>
      tolerations.some(
        (one) => (one.get("key").text() || key) === key && (one.get("effect").text() || "NoExecute") === "NoExecute",
      );
    spec.fields().tolerations = [
      ...tolerations.map((toleration) => toleration.value),
      ...NODE_TROUBLE.filter((key) => !tolerated(key)).map((key) => ({
        key,
        operator: "Exists",
        effect: "NoExecute",
        tolerationSeconds: 300,
      })),
    ];
  }

  /**
   * Gives a new claim its class, where it stands. Nothing here can provision a volume at once, so a class that
   * would is swapped for the stand-in that is returned, which waits for the pod's node.
   */
  admitClaim(claim: Field): InputObject | undefined {
    const spec = claim.get("spec");
    const classes = this.all("StorageClass");
    const wanted = spec.get("storageClassName").text();
    if (wanted === "" || spec.get("volumeName").text()) return undefined;
    const found = wanted
      ? this.named("StorageClass", wanted)
      : classes.find((one) => one.get("metadata", "annotations", DEFAULT_CLASS).text() === "true");
    if (!found && classes.length > 0) return undefined;
    if (!found) this.warn("the input has no StorageClass, so new volumes are taken to be possible in every zone");
    const name = found?.get("metadata", "name").text() ?? wanted ?? "default";
    const waits = found?.get("volumeBindingMode").value === "WaitForFirstConsumer";
    const className = waits ? name : `${name}.on-first-use`;
    claim.ensure("spec").storageClassName = className;
    if (waits) return undefined;
    return {
      apiVersion: "storage.k8s.io/v1",
      provisioner: "unknown",
      ...found?.fields(),
      kind: "StorageClass",
      metadata: { name: className },
      volumeBindingMode: "WaitForFirstConsumer",
    };
  }

  private all(kind: string): Field[] {
    return this.known.filter((object) => object.get("kind").value === kind);
  }

  private named(kind: string, name: string): Field | undefined {
    return this.all(kind).find((object) => object.get("metadata", "name").text() === name);
  }

  private applyLimitRanges(spec: Field, namespace: string): void {
    const ranges = this.all("LimitRange").filter((range) => namespaceOf(range) === namespace);
    for (const range of ranges.flatMap((one) => one.get("spec", "limits").list())) {
      if (range.get("type").value !== "Container") continue;
      // Each of these stands in for the next where that is absent.
      const defaults = ["min", "max", "default", "defaultRequest"].map((key) => range.get(key).fields());
      for (const container of containersOf(spec)) {
        const own = ["limits", "requests"].map((key) => container.get("resources", key).fields());
        container.ensure("resources").requests = Object.assign({}, ...defaults, ...own);
      }
    }
  }

  private applyPriority(spec: Field): void {
    if (spec.get("priority").exists) return;
    const name = spec.get("priorityClassName").text();
    const found = name
      ? this.named("PriorityClass", name)
      : this.all("PriorityClass").find((one) => one.get("globalDefault").value === true);
    const priority = found?.get("value").value ?? SYSTEM_PRIORITIES[name ?? ""];
    if (name && priority === undefined) this.warn(`PriorityClass ${name} is not in the input, so it counts as 0`);
    spec.fields().priority = priority ?? 0;
    if (found?.get("preemptionPolicy").exists) spec.fields().preemptionPolicy ??= found.get("preemptionPolicy").value;
  }

  private applyRuntimeClass(spec: Field): void {
    const name = spec.get("runtimeClassName").text();
    if (!name) return;
    const found = this.named("RuntimeClass", name);
    if (!found) {
      this.warn(`RuntimeClass ${name} is not in the input, so its overhead and node selector are left out`);
      return;
    }
    const tolerations = [...spec.get("tolerations").list(), ...found.get("scheduling", "tolerations").list()];
    Object.assign(spec.ensure("nodeSelector"), found.get("scheduling", "nodeSelector").fields());
    spec.fields().overhead ??= found.get("overhead", "podFixed").value;
    spec.fields().tolerations = tolerations.map((toleration) => toleration.value);
  }
}
