import * as vscode from "vscode";

/** "1 agent", "2 agents". */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** "+3 −1". */
export function tally({ added, removed }: { added: number; removed: number }): string {
  return `+${added} −${removed}`;
}

export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** The time of day, with the date if that is not today. */
export function shortTime(isoTime: string): string {
  const time = new Date(isoTime);
  const today = time.toDateString() === new Date().toDateString();
  const date = today ? {} : ({ month: "short", day: "numeric" } as const);
  return time.toLocaleString(vscode.env.language, { ...date, hour: "numeric", minute: "2-digit" });
}
