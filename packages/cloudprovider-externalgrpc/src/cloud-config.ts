import { readFile } from "node:fs/promises";
import { parseDuration } from "@bellows/core";
import { parse } from "yaml";
import { checkOptions, type ExternalGrpcOptions, messageOf, refuse, refuseUnknown } from "./options.ts";

const TLS_FILES = ["cacert", "cert", "key"];

/**
 * Reads Cluster Autoscaler's `--cloud-config` file for this protocol, and the certificates that it names, as options
 * for `externalGrpcProvider`. Rejects with `invalid-option`, naming the file and the setting.
 */
export async function readCloudConfig(path: string, signal?: AbortSignal): Promise<ExternalGrpcOptions> {
  const where = `cloud config ${path}`;
  async function attempt<T>(problem: string, step: () => T): Promise<Awaited<T>> {
    try {
      return await step();
    } catch (cause) {
      signal?.throwIfAborted();
      return refuse(`${where}: ${problem}: ${messageOf(cause)}`, cause);
    }
  }
  const read = (file: string) => readFile(file, { encoding: "utf8", signal });

  const text = await attempt("cannot be read", () => read(path));
  // Pretty errors quote the file, which may be a key that was named by mistake.
  const config: Record<string, unknown> = await attempt("is not YAML", () =>
    parse(text, { prettyErrors: false, logLevel: "error" }),
  );
  refuseUnknown(where, config, ["address", ...TLS_FILES, "grpc_timeout"]);
  const setting = (name: string): string => {
    const value = config[name] ?? "";
    return typeof value === "string" ? value : refuse(`${where}: ${name} must be text`);
  };

  const options: ExternalGrpcOptions = { address: setting("address") };
  const timeout = setting("grpc_timeout");
  if (timeout) {
    options.timeoutMs = await attempt("grpc_timeout", () => parseDuration(timeout));
    if (options.timeoutMs <= 0) refuse(`${where}: grpc_timeout must be above 0`);
  }
  if (TLS_FILES.some(setting)) {
    const pem = (name: string) => {
      const file = setting(name) || refuse(`${where}: ${name} is missing; TLS needs cacert, cert and key`);
      if (file.includes("-----BEGIN")) refuse(`${where}: ${name} must be the path of a file, not its contents`);
      return attempt(`${name} cannot be read`, () => read(file));
    };
    options.tls = { ca: await pem("cacert"), cert: await pem("cert"), key: await pem("key") };
  }
  checkOptions(where, options);
  return options;
}
