// Serves pi's file tools for the current folder, with the three MCP requests that the relay makes.
import readline from "node:readline";
import {
  createEditTool,
  createFindTool,
  createGrepTool,
  createLsTool,
  createReadTool,
  createWriteTool,
} from "@earendil-works/pi-coding-agent";

const tools = new Map();
for (const create of [createReadTool, createEditTool, createWriteTool, createGrepTool, createFindTool, createLsTool]) {
  const tool = create(process.cwd());
  tools.set(tool.name, tool);
}

function definition(tool) {
  return { name: tool.name, description: tool.description, inputSchema: tool.parameters };
}

function refusal(text) {
  return { isError: true, content: [{ type: "text", text }] };
}

async function use({ name, arguments: given }, id) {
  const tool = tools.get(name);
  if (!tool) return refusal(`There is no tool ${name}.`);
  try {
    // pi's agent lets a tool mend its arguments first.
    const result = await tool.execute(String(id), tool.prepareArguments?.(given) ?? given);
    return { content: result.content };
  } catch (error) {
    return refusal(error.message);
  }
}

const handlers = {
  initialize: () => ({}),
  "tools/list": () => ({ tools: [...tools.values()].map(definition) }),
  "tools/call": use,
};

for await (const line of readline.createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = await handlers[method](params, id);
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
}
