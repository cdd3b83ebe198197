import { isIPv4 } from "node:net";
import Type, { type Static } from "typebox";
import { SettingError } from "../provider.ts";

const loginSetting = () =>
  Type.Optional(Type.String({ pattern: "^[^\\x00-\\x1f]+$", description: "one line of text" }));

export const SmtpSettings = Type.Object({
  url: Type.String({ pattern: "^smtps?://", description: "an smtp:// or smtps:// URL" }),
  user: loginSetting(),
  password: loginSetting(),
});

export type SmtpSettings = Static<typeof SmtpSettings>;

export interface Server {
  readonly host: string;
  readonly port: number;
  /** All but `implicit` are about STARTTLS. */
  readonly tls: "implicit" | "required" | "if-offered" | "never";
  readonly login: { readonly user: string; readonly pass: string } | undefined;
}

/** In nodemailer's words. */
export const connectionOf = ({ host, port, tls }: Server) => ({
  host,
  port,
  secure: tls === "implicit",
  requireTLS: tls === "required",
  ignoreTLS: tls === "never",
});

const REQUIRE_TLS = "?tls=required";

export function serverOf(settings: SmtpSettings): Server {
  const url = URL.canParse(settings.url) ? new URL(settings.url) : undefined;
  // A password with a bare `/` or `#` in it parses as a path or a fragment, on the wrong host.
  if (!url?.hostname || url.pathname.length > 1 || url.hash) {
    throw new SettingError("url", "must be like smtp://host:587, with any login percent-encoded");
  }
  if (url.search && url.search !== REQUIRE_TLS) {
    throw new SettingError("url", `takes no option but ${REQUIRE_TLS}`);
  }
  const host = url.hostname.toLowerCase().replace(/^\[|\]$/g, "");
  const login = loginOf(url, settings);
  const tls = tlsOf(url, host, login !== undefined);
  return { host, port: Number(url.port || (tls === "implicit" ? 465 : 587)), tls, login };
}

function tlsOf(url: URL, host: string, hasLogin: boolean): Server["tls"] {
  if (url.protocol === "smtps:") return "implicit";
  if (url.search === REQUIRE_TLS) return "required";
  // Nothing leaves the machine, and a local server's certificate seldom names this address.
  if (host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."))) {
    return "never";
  }
  return hasLogin ? "required" : "if-offered";
}

function loginOf(url: URL, settings: SmtpSettings): Server["login"] {
  if (url.username && settings.user) throw new SettingError("user", "is also given in url");
  if (url.password && settings.password) throw new SettingError("password", "is also given in url");
  const user = settings.user ?? decoded(url.username);
  const pass = settings.password ?? decoded(url.password);
  if (user && !pass) throw new SettingError("password", "is needed with a user");
  if (pass && !user) throw new SettingError("user", "is needed with a password");
  return user ? { user, pass } : undefined;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new SettingError(
      "url",
      "has a stray % in its login. Write %25, or use user and password",
    );
  }
}
