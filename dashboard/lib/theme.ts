/** The system's, until the operator chooses. */
export function applyTheme(): void {
  document.documentElement.dataset.theme = localStorage.theme ?? "";
}

export function switchTheme(): void {
  const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.theme ?? systems) === "dark" ? "light" : "dark";
  if (next === systems) localStorage.removeItem("theme");
  else localStorage.theme = next;
  applyTheme();
}
