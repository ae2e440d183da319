import { loadAll } from "js-yaml";
import PostalMime from "postal-mime";
import { parse as parseToml } from "smol-toml";
import { readBottlerocket } from "./bottlerocket.ts";
import { readCloudConfig } from "./cloud-config.ts";
import { noteMentions } from "./kubelet.ts";
import { isNodeConfig, readNodeConfigs } from "./nodeadm.ts";
import { KubeletSettings } from "./settings.ts";
import { readShell } from "./shell.ts";
import { unzip } from "./unzip.ts";

const MAX_DEPTH = 4;

function parseYaml(text: string): unknown[] {
  try {
    // `json` lets the later of two equal keys win, as cloud-init does.
    return loadAll(text, null, { json: true });
  } catch {
    // The parser's message would quote user data, which may hold secrets.
    throw new SyntaxError();
  }
}

/** Reads base64 user data. It never throws: what it cannot read becomes one of the settings' problems. */
export async function readUserData(base64 = ""): Promise<KubeletSettings> {
  const settings = new KubeletSettings();
  const nodeConfigs: unknown[] = [];

  async function readPart(bytes: Uint8Array, type: string, depth: number) {
    let format = "gzip";
    try {
      const text = unzip(bytes).replaceAll("\r\n", "\n").trimStart();
      if (text === "") return;
      if (/^(MIME-Version|Content-Type):/i.test(text)) {
        format = "MIME";
        const { attachments, text: plain = "" } = await PostalMime.parse(text);
        if (depth >= MAX_DEPTH || attachments.length + plain.length === 0) throw new SyntaxError();
        await readPart(Buffer.from(plain), "", depth + 1);
        for (const { content, mimeType } of attachments) {
          await readPart(
            typeof content === "string" ? Buffer.from(content) : new Uint8Array(content),
            mimeType,
            depth + 1,
          );
        }
      } else if (text.startsWith("#cloud-config") || type === "text/cloud-config") {
        format = "cloud-config";
        for (const document of parseYaml(text)) readCloudConfig(document, settings);
      } else if (/^#(!|cloud-boothook)/.test(text) || /^text\/(x-shellscript|cloud-boothook)/.test(type)) {
        format = "shell";
        if (/^#!.*(python|perl|ruby|node)/.test(text)) noteMentions(text, "a script", settings);
        else readShell(text, settings);
      } else if (type === "application/node.eks.aws" || text.includes("node.eks.aws/")) {
        format = "NodeConfig";
        nodeConfigs.push(...parseYaml(text).filter(isNodeConfig));
      } else if (/<powershell>/i.test(text)) {
        settings.family = "windows";
        noteMentions(text, "a PowerShell script", settings);
      } else if (/^\s*\[?"?settings\b/m.test(text)) {
        format = "TOML";
        readBottlerocket(parseToml(text), settings);
      } else settings.missed("both", "a part is in an unknown format");
    } catch {
      // Parsers quote their input in their errors, so the error is dropped.
      settings.missed("both", `a part is not valid ${format}`);
    }
  }

  await readPart(Buffer.from(base64, "base64"), "", 0);
  readNodeConfigs(nodeConfigs, settings);
  return settings;
}
