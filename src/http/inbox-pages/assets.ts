// Inlined, so that a page is one request. The content security policy names both by their hashes.

export const STYLE = `
:root { color-scheme: light dark; --page: #f5f5f2; --card: #fff; --ink: #1c1d21; --soft: #5b5e68;
  --line: #e3e3de; --accent: #2446c7; --on-accent: #fff; --tint: #e9edfc }
@media (prefers-color-scheme: dark) {
  :root { --page: #131417; --card: #1d1f24; --ink: #ececef; --soft: #a5a8b3; --line: #30333b;
    --accent: #a3b6ff; --on-accent: #11162b; --tint: #262d49 }
}
* { box-sizing: border-box }
body { max-width: 40rem; margin: 0 auto; padding: 1.25rem 1rem 2.5rem; background: var(--page);
  color: var(--ink); font: 1.0625rem/1.55 system-ui, sans-serif; overflow-wrap: anywhere }
a { color: var(--accent) }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px }
header { display: flex; gap: .75rem; align-items: center; margin: 0 .25rem 1.25rem; font-weight: 650 }
header span { flex: none; display: grid; place-items: center; width: 2.5rem; height: 2.5rem;
  border-radius: .75rem; background: var(--accent); color: var(--on-accent) }
article, ul { background: var(--card); border: 1px solid var(--line); border-radius: 1rem }
article { padding: 1.5rem 1.25rem }
h1 { margin: 0; font-size: 1.5rem; line-height: 1.25; letter-spacing: -.01em }
h2 { margin: 2rem .25rem .6rem; color: var(--soft); font-size: .9375rem }
article p, article form { margin: 1rem 0 0 }
article .about { margin-top: .4rem }
.about, footer { color: var(--soft); font-size: .875rem }
.text { white-space: pre-wrap }
.ended, .ended strong { color: var(--soft) }
.note { padding: .7rem .9rem; border-radius: .6rem; background: var(--page); color: var(--ink); font-size: .9375rem }
.tag { display: inline-block; padding: .1rem .6rem; border-radius: 1rem; background: var(--tint);
  color: var(--accent); font-size: .8125rem; font-weight: 600 }
.ended .tag { background: var(--line); color: var(--ink) }
ul { margin: 0; padding: 0; list-style: none }
li + li { border-top: 1px solid var(--line) }
li a { display: block; padding: .85rem 1.25rem; color: inherit; text-decoration: none }
li strong { display: block; font-weight: 550 }
li a:hover strong { text-decoration: underline }
button { min-height: 2.75rem; padding: 0 1.25rem; border: 0; border-radius: .65rem; background: var(--accent);
  color: var(--on-accent); font: inherit; font-weight: 600; cursor: pointer }
nav p, footer { margin: 1.5rem .25rem 0; text-align: center }
footer a { color: inherit }
`;

// A fetch of the page is no reading: mail scanners and link previews fetch. It takes a page that
// has been in view for a second, or a touch of it.
export const SCRIPT = `
for (const time of document.querySelectorAll("time")) {
  time.textContent = new Date(time.dateTime).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
}
let url = document.querySelector("article").dataset.opened;
let timer;
function report() {
  if (url) navigator.sendBeacon(url);
  url = undefined;
}
function watch() {
  clearTimeout(timer);
  if (!document.hidden && !document.prerendering) timer = setTimeout(report, 1000);
}
for (const type of ["visibilitychange", "prerenderingchange"]) document.addEventListener(type, watch);
for (const type of ["pointerdown", "keydown"]) addEventListener(type, (event) => event.isTrusted && report());
watch();
`;
