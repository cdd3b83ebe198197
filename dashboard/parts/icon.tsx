const PATHS = {
  overview: "M4 20V11M10 20V4M16 20v-6M22 20H2",
  messages: "M5 4h14a2 2 0 0 1 2 2v9a2 2 0 0 1-2 2h-8l-5 4v-4H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2Z",
  unknowns:
    "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.3-1 .9-1 1.7M12 17v.01",
  mistakes: "M12 4 2.5 20h19L12 4ZM12 10v4M12 17v.01",
  sandbox: "M8 2h8a2 2 0 0 1 2 2v16a2 2 0 0 1-2 2H8a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2ZM11 18h2",
  accounts: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM4 21a8 6 0 0 1 16 0",
  "opt-outs": "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM6 6l12 12",
  webhooks: "M13 2 4 14h7l-1 8 10-13h-7V2Z",
  theme: "M20 14A8 8 0 0 1 10 4a8 8 0 1 0 10 10Z",
  leave: "M9 4H5v16h4M15 8l4 4-4 4M19 12H10",
  mail: "M3 5h18v14H3V5ZM3 6l9 7 9-7",
  logo: "m9 9 3.5-3v12",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class={`icon ${name === "logo" ? name : ""}`} viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
