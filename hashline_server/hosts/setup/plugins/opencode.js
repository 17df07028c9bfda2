const GUARDED = ["edit", "write", "apply_patch", "bash"];
const OURS = "hashline_";

export const Hashline = async ({ client, directory }) => {
  // The user's copy of this file and the project's may both be loaded. The later one acts.
  const self = {};
  const copies = (globalThis[Symbol.for("hashline")] ??= new Map()).set(directory, self);
  const acts = () => copies.get(directory) === self;
  const sessions = new Map();
  const running = new Map();
  const prompted = new Set();
  let sharedRules;
  let reported = Promise.resolve(); // opencode does not wait for `event`, so the next hook does.

  const stateOf = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const infoOf = async (id) => (await client.session.get({ path: { id } }).catch(() => ({}))).data ?? {};
  const rootOf = (id) => (stateOf(id).root ??= infoOf(id).then(({ parentID }) => (parentID ? rootOf(parentID) : id)));

  async function tell(name, id, fields) {
    if (!acts()) return {};
    const [root, { agent, response }] = [await rootOf(id), stateOf(id)];
    const who = { session_id: root, agent_id: root === id ? "" : id, agent_type: agent, response_id: response };
    return ask({ hook_event_name: name, cwd: directory, ...who, ...fields });
  }

  async function rulesOf(id) {
    const agents = (await client.app.agents().catch(() => ({}))).data ?? [];
    const own = agents.find(({ name }) => name === stateOf(id).agent)?.permission;
    if (!Array.isArray(own)) return {};
    return { rules: [...own, ...((await infoOf(id)).permission ?? [])], shared_rules: sharedRules };
  }

  function end(name, callID, id, fields) {
    const use = running.get(callID);
    running.delete(callID);
    return use && tell(name, id, { ...use, ...fields });
  }

  return {
    config: async (config) => {
      if (!acts()) return;
      config.mcp ??= {};
      config.mcp.hashline ??= { type: "local", command: HASHLINE.server, environment: HASHLINE.env };
      sharedRules = config.permission;
      // opencode runs MCP tools unasked. Whoever wants to be asked about its edits is asked about ours.
      const edit = sharedRules?.edit;
      if ((edit?.["*"] ?? edit) === "ask" && !Object.keys(sharedRules).some((tool) => tool.startsWith("hashline"))) {
        for (const tool of HASHLINE.changing) sharedRules[OURS + tool] = "ask";
      }
    },
    "chat.message": async ({ sessionID }, { parts = [] } = {}) => {
      await reported;
      if ((await rootOf(sessionID)) !== sessionID) return;
      prompted.add(sessionID);
      const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
      await tell("UserPromptSubmit", sessionID, { prompt });
    },
    "chat.params": async ({ sessionID, message }) => {
      Object.assign(stateOf(sessionID), { agent: message.agent, response: randomUUID() });
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const { context } = sessionID ? await (stateOf(sessionID).start ??= tell("SessionStart", sessionID)) : {};
      if (context) system.push([system.pop(), context].join("\n\n")); // Some models take only one system message.
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const use = { tool_name: tool, tool_input: args, tool_use_id: callID };
      if (tool === "read") running.set(callID, use);
      if (!acts() || (!tool.startsWith(OURS) && !GUARDED.includes(tool))) return;
      await reported;
      const { denial, ticket } = await tell("PreToolUse", sessionID, { ...use, ...(await rulesOf(sessionID)) });
      if (denial) throw new Error(denial);
      if (!tool.startsWith(OURS)) running.set(callID, use);
      // A call that came with no ticket would escape this agent's rules.
      else args.ticket = ticket ?? "none";
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      if (tool.startsWith(OURS)) delete args?.ticket;
      const answer = await end("PostToolUse", callID, sessionID, { tool_response: output?.metadata?.display });
      if (answer?.context && output) output.output += `\n\n${answer.context}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { part, sessionID } = properties ?? {};
      if (part?.state?.status === "error") {
        reported = reported.then(() => end("PostToolUseFailure", part.callID, part.sessionID));
      }
      if (type === "session.idle") reported = reported.then(() => tell("Stop", sessionID));
    },
    dispose: () => reported.then(() => Promise.all([...prompted].map((id) => tell("SessionEnd", id)))),
  };
};
