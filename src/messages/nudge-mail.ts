import { html } from "../support/html.ts";
import type { Email } from "./content.ts";

/** It holds the subject alone: the body can still be updated or withdrawn, and a mail cannot. */
export function nudgeMail({ subject, fromName: business }: Email, link: string) {
  const unsubscribe = `${link}/unsubscribe`;
  const personal = "The link signs you in, so keep it to yourself.";
  return {
    headers: {
      "List-Unsubscribe": `<${unsubscribe}>`,
      "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
      // Keeps out-of-office replies from quoting the link back.
      "Auto-Submitted": "auto-generated",
    },
    body: `Read your update from ${business}:\n${link}\n\n${subject}\n\n${personal}\nUnsubscribe: ${unsubscribe}\n`,
    html: html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<body style="margin:0;padding:24px 16px;background:#f5f5f2;color:#1c1d21;
font:16px/1.5 system-ui,Arial,sans-serif">
<div style="max-width:480px;margin:auto;padding:28px;background:#fff;border-radius:14px">
<p dir="auto" style="margin:0;color:#5b5e68">${business}</p>
<h1 dir="auto" style="margin:4px 0 24px;font-size:22px">${subject}</h1>
<a href="${link}"
style="display:inline-block;padding:12px 22px;border-radius:10px;background:#2446c7;
color:#fff;font-weight:600;text-decoration:none">Read the update</a>
<p style="margin:28px 0 0;font-size:13px;color:#5b5e68">${personal}
<a href="${unsubscribe}"
style="color:inherit">Unsubscribe</a></p>
</div>
</body>
</html>`.markup,
  };
}
