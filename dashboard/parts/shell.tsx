import type { ComponentChildren as Children } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { count } from "../lib/format.ts";
import { useRoute } from "../lib/route.ts";
import { type Operator, signOut } from "../lib/session.ts";
import { switchTheme } from "../lib/theme.ts";
import { useData } from "../lib/use-data.ts";
import { Overlays, showError } from "./actions.tsx";
import { Icon } from "./icon.tsx";
import { Notice } from "./layout.tsx";

const PLACES = [
  ["overview", "Overview"],
  ["messages", "Messages"],
  ["unknowns", "Unknowns"],
  ["mistakes", "Callers’ mistakes"],
  ["sandbox", "Sandbox"],
  ["accounts", "Accounts"],
  ["opt-outs", "Opt-outs"],
  ["webhooks", "Webhooks"],
] as const;

export const Brand = () => (
  <span class="brand">
    <Icon name="logo" /> Sendonce
  </span>
);

export function Shell({ operator, children }: { operator: Operator; children: Children }) {
  const { page, id } = useRoute();
  const { data: attention } = useData("attention", {});
  const main = useRef<HTMLElement>(null);
  const place = `${page}/${id}`;
  const shown = useRef(place);

  // A new page is read from its top, as after a real navigation.
  useEffect(() => {
    document
      .querySelector("nav [aria-current]")
      ?.scrollIntoView({ block: "nearest", inline: "center" });
    if (shown.current === place) return;
    shown.current = place;
    scrollTo(0, 0);
    (main.current?.querySelector<HTMLElement>("[data-first]") ?? main.current)?.focus({
      preventScroll: true,
    });
  }, [place]);

  useEffect(() => {
    const search = (event: KeyboardEvent) => {
      if (event.key !== "/" || (event.target as Element).closest("input, textarea, select, dialog"))
        return;
      event.preventDefault();
      const box = document.querySelector<HTMLElement>("[data-first]");
      if (box) box.focus();
      else location.hash = "#/messages";
    };
    addEventListener("keydown", search);
    return () => removeEventListener("keydown", search);
  }, []);

  return (
    <>
      <header class="side">
        <button type="button" class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </button>
        <Brand />
        <nav aria-label="Pages">
          {PLACES.map(([name, title]) => (
            <a
              key={name}
              href={`#/${name}`}
              aria-current={(page || "overview") === name ? "page" : undefined}
            >
              <Icon name={name} /> {title}
              {name === "unknowns" && !!attention?.unknowns && (
                <span class="badge warn">{count(attention.unknowns)}</span>
              )}
            </a>
          ))}
        </nav>
        <div class="who">
          <span>
            <bdi>{operator.name}</bdi>
            <small>{operator.readOnly ? "Read-only" : "Full access"}</small>
          </span>
          <button
            type="button"
            class="quiet"
            aria-label="Switch between light and dark"
            title="Light or dark"
            onClick={switchTheme}
          >
            <Icon name="theme" />
          </button>
          <button
            type="button"
            class="quiet"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => signOut().catch(showError)}
          >
            <Icon name="leave" />
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {attention?.held && (
          <Notice tone="bad">
            <b>Sending is held.</b> The database was restored, copied or failed over.{" "}
            <code>sendonce recovery show</code> says what to do.
          </Notice>
        )}
        {children}
      </main>
      <Overlays />
    </>
  );
}
