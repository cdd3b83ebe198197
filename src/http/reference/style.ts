export const STYLE = `
:root { color-scheme: light dark; --page: light-dark(#fff, #131417); --side: light-dark(#f6f6f4, #1a1c20);
  --ink: light-dark(#1c1d21, #ececef); --soft: light-dark(#5b5e68, #a5a8b3); --line: light-dark(#e3e3de, #30333b);
  --accent: light-dark(#2446c7, #a3b6ff) }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); font: 1rem/1.55 system-ui, sans-serif;
  overflow-wrap: anywhere }
a { color: var(--accent) }
code, dd span, .route { font: .875rem ui-monospace, monospace }
nav { padding: 1rem; background: var(--side); font-size: .875rem }
nav a { display: block; padding: .25rem 0 .25rem 1rem; color: var(--soft); text-decoration: none }
nav a:hover { color: var(--accent) }
summary, nav > a { padding-block: .4rem; color: var(--ink); font-weight: 600; cursor: pointer }
main { max-width: 56rem; padding: 1rem 1.25rem 4rem }
h1, h2, h3 { line-height: 1.25; letter-spacing: -.01em }
h2 { margin-top: 4rem; font-size: 1.75rem }
h3 { margin: 0 0 .5rem }
section { margin-top: 1.25rem; padding: 1.25rem 1.25rem .25rem; border: 1px solid var(--line); border-radius: .75rem;
  scroll-margin: 1rem }
section:target { border-color: var(--accent) }
.route b { padding: .2rem .5rem; border-radius: .35rem; background: var(--side); color: var(--accent) }
.route .get { color: light-dark(#14693a, #7fd6a1) }
.route .delete { color: light-dark(#b3261e, #ffa69e) }
dl div { padding: .5rem 0; border-top: 1px solid var(--line) }
dt code { font-weight: 600 }
dd { margin: 0; font-size: .9375rem }
dd span { display: block }
small, dd span { color: var(--soft) }
@media (min-width: 60rem) {
  nav { position: fixed; inset: 0 auto 0 0; width: 19rem; overflow: auto }
  main { margin-left: 21rem }
  dl div { display: grid; grid-template-columns: 17rem 1fr; gap: 1rem }
}
`;
