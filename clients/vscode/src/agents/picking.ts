import * as vscode from "vscode";

export async function pickAgent<Agent extends { session: string; title: string | null }>(
  agents: Agent[],
  question: string,
): Promise<Agent | undefined> {
  const items = agents.map((agent) => ({
    label: agent.title ?? agent.session,
    description: agent.title ? agent.session : undefined,
    agent,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: question, matchOnDescription: true }))
    ?.agent;
}
