import { useRoute } from "../lib/route.ts";
import { Empty, Page } from "../parts/layout.tsx";
import { Account } from "./account.tsx";
import { Accounts } from "./accounts.tsx";
import { Message } from "./message.tsx";
import { Messages } from "./messages.tsx";
import { Mistakes } from "./mistakes.tsx";
import { OptOuts } from "./opt-outs.tsx";
import { Overview } from "./overview.tsx";
import { Sandbox } from "./sandbox.tsx";
import { Unknowns } from "./unknowns.tsx";
import { Webhook } from "./webhook.tsx";
import { Webhooks } from "./webhooks.tsx";

export function CurrentPage() {
  const { page, id } = useRoute();
  switch (page) {
    case "":
    case "overview":
      return <Overview />;
    case "messages":
      return id ? <Message id={id} /> : <Messages />;
    case "unknowns":
      return <Unknowns />;
    case "mistakes":
      return <Mistakes />;
    case "sandbox":
      return <Sandbox />;
    case "accounts":
      return id ? <Account id={id} /> : <Accounts />;
    case "opt-outs":
      return <OptOuts />;
    case "webhooks":
      return id ? <Webhook id={id} /> : <Webhooks />;
    default:
      return (
        <Page title="No such page">
          <Empty icon="unknowns" title="This link leads nowhere">
            Go to the <a href="#/">overview</a>.
          </Empty>
        </Page>
      );
  }
}
