const EXPLANATIONS: Readonly<Record<string, string>> = {
  21610: "The recipient has opted out.",
  21611: "The sender is not provisioned.",
  30003: "The handset is unreachable.",
  30004: "The message was blocked.",
  30005: "There is no such number.",
  30006: "The number is a landline, or its carrier is unreachable.",
  30007: "The carrier filtered the message.",
  30008: "The carrier gave no reason.",
  suppressed: "The address is suppressed.",
  expired: "No provider took the message in time.",
  never_sent: "The call that was in doubt proved not to have been made.",
  operator_failed: "An operator decided that the message was not sent.",
};

export const explain = (code: string | null): string | undefined => EXPLANATIONS[code ?? ""];
