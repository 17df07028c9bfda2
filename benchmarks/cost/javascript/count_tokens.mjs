// Turns a JSON list of texts into a list of their token counts. The argument names the tokenizer.
import { json } from "node:stream/consumers";

const loaders = {
  o200k: async () => (await import("js-tiktoken")).getEncoding("o200k_base"),
  claude2: async () => (await import("@anthropic-ai/tokenizer")).getTokenizer(),
};

const tokenizer = await loaders[process.argv[2]]();
const counts = [];
for (const text of await json(process.stdin)) {
  // Without "all", text that spells a special token is an error.
  counts.push(tokenizer.encode(text, "all").length);
}
process.stdout.write(JSON.stringify(counts));
