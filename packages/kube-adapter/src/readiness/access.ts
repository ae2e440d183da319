import type { Permission } from "@bellows/core";
import { inParallel, messageOf } from "@bellows/core/internal";
import { refusalOf } from "../api/answer.ts";
import type { ApiClient } from "../api/client.ts";
import { type Call, describeCall, type Resource } from "../api/resources.ts";
import type { Need } from "./needs.ts";

/** The API server answers one from its authorizers, and stores nothing. Every account may ask by default. */
const REVIEWS: Resource = { group: "authorization.k8s.io", plural: "selfsubjectaccessreviews", namespaced: false };

interface Verdict {
  allowed: boolean;
  evaluationError?: string;
}

/** The RBAC rule for a call, in YAML's flow style. */
function ruleFor({ verb, resource, namespace, name, subresource }: Call): string {
  const fields = [
    `apiGroups: [${resource.group || '""'}]`,
    `resources: [${resource.plural}${subresource ? `/${subresource}` : ""}]`,
    ...(name ? [`resourceNames: ["${name}"]`] : []),
    `verbs: [${verb}]`,
  ];
  return `add to ${namespace ? `a Role in ${namespace}` : "a ClusterRole"}: { ${fields.join(", ")} }`;
}

/** Asks the API server whether each call would be allowed. Once a question gets no answer, it asks no more. */
export async function review(api: ApiClient, needs: readonly Need[], signal: AbortSignal): Promise<Permission[]> {
  const verdicts = new Map<Need, Verdict>();
  let failure: string | undefined;
  await inParallel(needs, async (need) => {
    if (failure !== undefined) return;
    const { verb, resource, namespace, name, subresource } = need.call;
    const resourceAttributes = { verb, group: resource.group, resource: resource.plural, namespace, name, subresource };
    try {
      const body = { spec: { resourceAttributes } };
      verdicts.set(
        need,
        (await api.send<{ status: Verdict }>({ verb: "create", resource: REVIEWS, body }, signal)).status,
      );
    } catch (error) {
      signal.throwIfAborted();
      failure = messageOf(error);
    }
  });
  return needs.map((need): Permission => {
    const { call, importance, neededFor } = need;
    const about = { name: describeCall(call), importance, neededFor, remedy: ruleFor(call) };
    const verdict = verdicts.get(need);
    if (!verdict) return { ...about, state: "unknown", detail: failure };
    if (verdict.allowed) return { ...about, state: "granted" };
    // RBAC names a bound role that does not exist here, and a webhook its own failure.
    return { ...about, state: "missing", ...(verdict.evaluationError && { detail: verdict.evaluationError }) };
  });
}

/** Whether the API server says that it has no such resource. */
export const isAbsent = (api: ApiClient, resource: Resource, signal: AbortSignal): Promise<boolean> =>
  api.send({ verb: "list", resource, query: { limit: 1 } }, signal).then(
    () => false,
    (error) => refusalOf(error)?.code === 404,
  );
