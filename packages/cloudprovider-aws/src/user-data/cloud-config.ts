import { parseEnv } from "node:util";
import { noteMentions, readKubeletConfig } from "./kubelet.ts";
import { type KubeletSettings, listOf, recordOf } from "./settings.ts";
import { readShell } from "./shell.ts";
import { unzip } from "./unzip.ts";

const quoted = (word: unknown) => `'${String(word).replaceAll("'", "'\\''")}'`;

/** Reads a parsed cloud-config: the files that eksctl writes, and commands that call bootstrap.sh. */
export function readCloudConfig(document: unknown, settings: KubeletSettings) {
  const { write_files, bootcmd, runcmd } = recordOf(document);
  const files = listOf(write_files)
    .map(recordOf)
    .map(({ path, content = "", encoding }) => {
      const base64 = /b(ase)?64/.test(String(encoding));
      const bytes = content instanceof Uint8Array ? content : Buffer.from(String(content), base64 ? "base64" : "utf8");
      return { path: String(path), text: unzip(bytes) };
    });
  const text = (name: string) => files.findLast(({ path }) => path === `/etc/eksctl/${name}`)?.text;
  const environment = text("kubelet.env");
  if (environment !== undefined) {
    settings.found("eksctl");
    readKubeletConfig(JSON.parse(text("kubelet-extra.json") || "{}"), settings);
    const { NODE_LABELS = "", NODE_TAINTS = "", MAX_PODS } = recordOf(parseEnv(environment));
    settings.addLabels(String(NODE_LABELS));
    settings.addTaints(String(NODE_TAINTS));
    settings.setCount("maxPods", MAX_PODS || undefined);
  }
  // eksctl's own scripts only pass on what was just read.
  const isEksctl = (path: string) => environment !== undefined && /\/eksctl\//.test(path);
  for (const file of files.filter(({ path }) => !isEksctl(path))) noteMentions(file.text, "a written file", settings);
  const lines = [...listOf(bootcmd), ...listOf(runcmd)];
  readShell(lines.map((line) => (Array.isArray(line) ? line.map(quoted).join(" ") : line)).join("\n"), settings);
}
