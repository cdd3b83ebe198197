import { domainToASCII } from "node:url";

const ATOM = "[a-z0-9!#$%&'*+/=?^_`{|}~-]+";
const LOCAL_PART = new RegExp(`^${ATOM}(\\.${ATOM})*$`);
const LABEL = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";
const DOMAIN = new RegExp(`^(${LABEL}\\.)+(?=[a-z])${LABEL}$`);

/** The address in lower case, with its domain in ASCII. Quoted and non-ASCII mailboxes are refused. */
export function normaliseEmail(typed: string): string | undefined {
  const text = typed
    .replace(/\p{Cf}/gu, "")
    .trim()
    .toLowerCase()
    .replace(/^mailto:/, "");
  // The conversion would cut a domain at `/` or `?`, and mail would go to what was left.
  const [, local = "", typedDomain = ""] =
    /^([^@]{1,64})@([\p{L}\p{M}\p{N}.-]+)$/u.exec(text) ?? [];
  const domain = domainToASCII(typedDomain);
  const address = `${local}@${domain}`;
  return address.length <= 254 && LOCAL_PART.test(local) && DOMAIN.test(domain)
    ? address
    : undefined;
}

export const domainOf = (address: string) => address.slice(address.lastIndexOf("@") + 1);
