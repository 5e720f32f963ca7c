import { onFirstUse } from "../../core/on-first-use.ts";

const library = onFirstUse<typeof import("ipaddr.js")>("ipaddr.js");

/** Whether an IP address is on the public internet, and not loopback, private, link-local or otherwise special. */
export function isPublicAddress(address: string): boolean {
  const ipaddr = library();
  const ip = ipaddr.process(address);
  if (ip instanceof ipaddr.IPv4) return ip.range() === "unicast";
  // An IPv6-only network reaches every IPv4 site through this prefix, so the address inside it is what counts.
  if (ip.match(ipaddr.parseCIDR("64:ff9b::/96"))) return isPublicAddress(ip.toByteArray().slice(12).join("."));
  return ip.match(ipaddr.parseCIDR("2000::/3")) && ip.range() === "unicast";
}
