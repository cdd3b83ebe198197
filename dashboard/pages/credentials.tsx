import { type OutputOf, write } from "../lib/api.ts";
import { date, moment } from "../lib/format.ts";
import { Action } from "../parts/actions.tsx";
import { Text } from "../parts/fields.tsx";
import { Badge, Card, Facts, Notice } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

type Account = OutputOf<"account show">;

export const Secret = ({ accessKeyId, secretAccessKey }: OutputOf<"credential create">) => (
  <>
    <Notice tone="warn">Keep the secret now: only its hash is stored.</Notice>
    <Facts
      of={{
        "Access key id": <code class="copy">{accessKeyId}</code>,
        Secret: <code class="copy">{secretAccessKey}</code>,
      }}
    />
  </>
);

export function Credentials({ id: account, credentials }: Account) {
  const create = (
    <Action
      ask={() => ({
        title: "New credential",
        confirm: "Create",
        content: (
          <>
            <Text
              name="name"
              label="Name"
              hint="Name it after its caller, so that timelines say who asked."
            />
            <Text
              name="permissions"
              label="Permissions"
              optional
              hint="Like messages.send, messages.read. With none it may do everything."
            />
          </>
        ),
        run: async ({ name, permissions }) => (
          <Secret
            {...(await write("credential create", {
              account,
              name,
              permissions: permissions?.match(/[^\s,]+/g) ?? undefined,
            }))}
          />
        ),
      })}
    >
      New credential
    </Action>
  );
  return (
    <Card
      title="Credentials"
      about={credentials.length === 0 && "With none, nothing can call the APIs as this account."}
      actions={create}
    >
      {credentials.length > 0 && (
        <Table
          rows={credentials}
          keyOf={({ accessKeyId }) => accessKeyId}
          columns={[
            {
              name: "Name",
              cell: ({ name, endsAt }) => (
                <>
                  <b>{name}</b> {endsAt && <Badge tone="warn">Ends {moment(endsAt)}</Badge>}
                </>
              ),
            },
            { name: "Access key id", cell: ({ accessKeyId }) => <code>{accessKeyId}</code> },
            {
              name: "Permissions",
              look: "wide",
              cell: ({ permissions }) => (permissions ? permissions.join(", ") || "None" : "All"),
            },
            { name: "Created", cell: ({ createdAt }) => date(createdAt) },
            { name: "Actions", look: "bare", cell: Changes },
          ]}
        />
      )}
    </Card>
  );
}

const Changes = ({ accessKeyId, name, endsAt }: Account["credentials"][number]) => (
  <>
    <Action
      look="small"
      disabled={endsAt !== null}
      ask={() => ({
        title: `Rotate “${name}”?`,
        confirm: "Rotate",
        content: (
          <p>
            You get its successor, and it works for one more hour. If it has leaked, revoke it
            instead.
          </p>
        ),
        run: async () => <Secret {...(await write("credential rotate", { accessKeyId }))} />,
      })}
    >
      Rotate
    </Action>
    <Action
      look="small"
      ask={() => ({
        title: `Revoke “${name}”?`,
        confirm: "Revoke",
        isRisky: true,
        content: (
          <p>
            It stops working at once, with the credentials that it minted. This cannot be undone.
          </p>
        ),
        run: () => write("credential revoke", { accessKeyId }).then(() => `Revoked “${name}”.`),
      })}
    >
      Revoke
    </Action>
  </>
);
