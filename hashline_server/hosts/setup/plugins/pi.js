const GUARDED = ["edit", "write", "bash"];
const OURS = "mcp__hashline__";

export default function (pi) {
  const [command, ...args] = HASHLINE.server;
  try {
    pi.registerMcpServer("hashline", { command, args, env: HASHLINE.env, exposure: "direct" });
  } catch {
    return; // The project's copy of this file has come first.
  }
  let introduction, response;
  const tell = (name, context, fields) =>
    ask({ hook_event_name: name, session_id: context.sessionManager.getSessionId(), cwd: context.cwd, ...fields });
  const use = (event) => ({
    tool_name: event.toolName,
    tool_input: event.input,
    tool_use_id: event.toolCallId,
    response_id: response,
  });

  pi.on("before_agent_start", async (event, context) => {
    introduction ??= (await tell("SessionStart", context)).context ?? "";
    if (introduction && event.systemPromptOptions?.sections) event.systemPromptOptions.sections.hashline = introduction;
    if (event.messageType !== "custom") await tell("UserPromptSubmit", context, { prompt: event.prompt });
  });
  pi.on("turn_start", () => {
    response = randomUUID();
  });
  pi.on("tool_call", async (event, context) => {
    const isOurs = event.toolName.startsWith(OURS);
    if (!isOurs && !GUARDED.includes(event.toolName)) return;
    const { denial, ticket } = await tell("PreToolUse", context, use(event));
    if (isOurs) event.input.ticket = ticket;
    if (denial) return { block: true, reason: denial };
  });
  pi.on("tool_result", async (event, context) => {
    const hasShown = event.toolName === "read" && !event.isError && event.content.length === 1;
    if (!hasShown && !GUARDED.includes(event.toolName)) return;
    const name = event.isError ? "PostToolUseFailure" : "PostToolUse";
    const answer = await tell(name, context, { ...use(event), tool_response: hasShown ? event.content : undefined });
    if (answer.context) return { content: [...event.content, { type: "text", text: answer.context }] };
  });
  pi.on("agent_settled", async (_, context) => {
    await tell("Stop", context);
  });
  pi.on("session_shutdown", async (event, context) => {
    if (event.reason !== "reload") await tell("SessionEnd", context);
  });
}
