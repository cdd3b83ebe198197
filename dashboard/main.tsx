import { render } from "preact";
import { resume, session, signIn } from "./lib/session.ts";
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

applyTheme();
addEventListener("hashchange", followLink);
if (!(await followLink())) await resume();
render(<App />, document.body);
