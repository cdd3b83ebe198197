import { signIn } from "../lib/session.ts";
import { Field, submitted } from "../parts/fields.tsx";
import { Notice } from "../parts/layout.tsx";
import { Brand } from "../parts/shell.tsx";

export const SignIn = ({ problem }: { problem: string | undefined }) => (
  <main class="sign-in">
    <Brand />
    <form class="card" onSubmit={submitted(({ token = "" }) => signIn(token))}>
      <h1>Sign in</h1>
      <Field
        label="Admin token"
        hint={
          <>
            On the server, <code>sendonce token create NAME</code> makes one.
          </>
        }
      >
        {(props) => (
          <input
            {...props}
            name="token"
            type="password"
            placeholder="adm_…"
            autocomplete="off"
            required
          />
        )}
      </Field>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  </main>
);
