import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

type Network = ReturnType<typeof ipaddr.parseCIDR>;

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");

export const isNetwork = (text: string): boolean =>
  isIP(text.split("/")[0] ?? "") !== 0 && ipaddr.isValidCIDR(text);

/** Keeps an account's webhook from reaching the operator's own network. */
export class AddressGuard {
  readonly #allowed: readonly Network[];

  /** Takes networks in CIDR form. They may be private, and may be reached over plain HTTP. */
  constructor(allowNetworks: readonly string[]) {
    this.#allowed = allowNetworks.map((network) => ipaddr.parseCIDR(network));
  }

  permits(ip: string, protocol: string): boolean {
    // This unwraps an IPv4 address that is written as an IPv6 one.
    const address = ipaddr.process(ip);
    const isIn = (network: Network) =>
      address.kind() === network[0].kind() && address.match(network);
    if (this.#allowed.some(isIn)) return true;
    const isPublic =
      address.range() === "unicast" && (address.kind() === "ipv4" || isIn(GLOBAL_IPV6));
    return isPublic && protocol === "https:";
  }

  /** Completes "The URL must …". A name can change its address, so names are judged on connecting. */
  faultOf(text: string): string | undefined {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== "https:" && (url?.protocol !== "http:" || this.#allowed.length === 0)) {
      return "be an https URL";
    }
    if (url.username || url.password) return "hold no login";
    const host = url.hostname.replace(/^\[|\]$/g, "");
    if (isIP(host) === 0 || this.permits(host, url.protocol)) return undefined;
    return "be https to a public address, or be in the operator's webhooks.allowNetworks";
  }
}
