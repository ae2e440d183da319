import { expect, it } from "vitest";
import { bellows, fileWith } from "./support.ts";

const kubeconfig = (current = "here") => ({
  "current-context": current,
  clusters: [{ name: "here", cluster: { server: "https://127.0.0.1:1" } }],
  contexts: [{ name: "here", context: { cluster: "here", user: "me" } }],
  users: [{ name: "me", user: { token: "dummy" } }],
});
const groups = (args, env) => bellows(["groups", "--cloud-provider=clusterapi", ...args], "", env);

it.each([
  [["--nodes=1:2:a"], {}, "--nodes is for aws"],
  [["--node-group-auto-discovery=asg:tag=a"], {}, /--node-group-auto-discovery: .*must begin with clusterapi:/],
  [[], { CAPI_VERSION: "v1alpha4" }, /CAPI_VERSION: .*v1beta2/],
  [[], { CAPI_GROUP: "Not a group" }, /CAPI_GROUP: .*expected an API group/],
  [[], { CAPI_SCALE_ZERO_DEFAULT_ARCH: "x86" }, /CAPI_SCALE_ZERO_DEFAULT_ARCH: .*arm64/],
  [["--clusterapi-cloud-config-authoritative"], {}, "needs --cloud-config=FILE, or to run in a pod"],
  [["--cloud-config=absent.yaml"], {}, /--cloud-config: .*absent.yaml/],
])("refuses %j with %j", async (args, env, message) => {
  const answer = await groups(args, { KUBECONFIG: fileWith(kubeconfig()), ...env });
  expect(answer).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});

it("applies --context and --kubernetes to the workload cluster alone", async () => {
  const others = ["--context=elsewhere", "--kubernetes=https://127.0.0.1:2"];
  const { stderr } = await groups([`--cloud-config=${fileWith(kubeconfig())}`, ...others]);
  expect(stderr).toMatch(
    /On the management cluster: Could not discover the API group cluster.x-k8s.io: .*127.0.0.1:1\b/,
  );
  const unchosen = await groups([`--cloud-config=${fileWith(kubeconfig(""))}`, "--context=here"]);
  expect(unchosen.stderr).toContain("Set its current-context to one of: here");
});
