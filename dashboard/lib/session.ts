import { rejections, request } from "./api.ts";
import { Store, useStore } from "./store.ts";

export interface Operator {
  readonly name: string;
  readonly readOnly: boolean;
}

interface Session {
  readonly operator: Operator | null;
  readonly problem?: string;
}

export const session = new Store<Session>({ operator: null });

rejections.subscribe(() => {
  if (session.value.operator)
    session.set({ operator: null, problem: "Your session has ended. Sign in again." });
});

async function ask(method: "GET" | "POST", body?: object): Promise<void> {
  session.set(
    await request<Session>(method, "session", body).catch((error: Error) => ({
      operator: null,
      problem: error.message,
    })),
  );
}

export const resume = () => ask("GET");

export const signIn = (token: string) => ask("POST", { token });

export async function signOut(): Promise<void> {
  session.set(await request<Session>("DELETE", "session"));
}

export const useIsReadOnly = () => useStore(session).operator?.readOnly ?? true;
