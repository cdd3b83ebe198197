import { render } from "preact";
import { request } from "./lib/api.ts";
import { type Operator, session, signIn } from "./lib/session.ts";
import { useStore } from "./lib/store.ts";
import { applyTheme } from "./lib/theme.ts";
import { CurrentPage } from "./pages/index.tsx";
import { SignIn } from "./pages/sign-in.tsx";
import { Shell } from "./parts/shell.tsx";

function App() {
  const { operator, problem } = useStore(session);
  return operator ? (
    <Shell operator={operator}>
      <CurrentPage />
    </Shell>
  ) : (
    <SignIn problem={problem} />
  );
}

/** The link that a first start prints holds a token, which must not stay in the address bar. */
async function followLink(): Promise<boolean> {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return false;
  location.replace("#/");
  await signIn(token);
  return true;
}

async function resume(): Promise<void> {
  session.set(
    await request<{ operator: Operator | null }>("GET", "session").catch((error: Error) => ({
      operator: null,
      problem: error.message,
    })),
  );
}

applyTheme();
addEventListener("hashchange", followLink);
if (!(await followLink())) await resume();
render(<App />, document.body);
