// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, as kubectl reads them. Node's libraries lack the address ranges that a
// cluster's NO_PROXY is made of.
import { BlockList, isIP } from "node:net";
import { badFlag } from "../errors.ts";
import type { Terminal } from "../terminal.ts";

const LOOPBACK = ["localhost", "127.0.0.0/8", "::1"];

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** An entry is `*`, an address, a range or a domain with its subdomains, and may end in a port. */
function covers(entry: string, host: string, port: string): boolean {
  const [, name = entry, onlyPort = port] = /^(?:\[(.*)\]|([^:]*)):(\d+)$/.exec(entry)?.filter(Boolean) ?? [];
  if (onlyPort !== port) return false;
  const [address = "", bits] = name.split("/");
  if (!isIP(address)) {
    const domain = name.replace(/^\*/, "");
    return name === "*" || host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
  }
  const most = isIP(address) === 6 ? 128 : 32;
  if (!isIP(host) || !(Number(bits ?? most) <= most)) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? most), familyOf(address));
  return range.check(host, familyOf(host));
}

/** The proxy through which to reach the URL; empty if there is none. */
export function proxyFor(target: string, env: Terminal["env"]): string {
  const setting = (name: string) => env[name] || env[name.toLowerCase()] || "";
  const { protocol, hostname, port } = new URL(target);
  const variable = protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const host = hostname.replace(/^\[|\]$/g, "");
  const exempt = [
    ...LOOPBACK,
    ...setting("NO_PROXY")
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  ];
  const given = setting(variable).trim();
  if (!given || exempt.some((entry) => covers(entry, host, port || (protocol === "https:" ? "443" : "80")))) return "";
  const proxy = given.includes("://") ? given : `http://${given}`;
  // The value is not quoted, as it may hold a password.
  if (!URL.canParse(proxy)) throw badFlag(`${variable} is not a URL`);
  return proxy;
}
