// Passes events to `hashline hook`. `hashline setup` puts `HASHLINE` above this, and one host's part below.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";

const PATIENCE_MS = 15_000;

/** The daemon's answer. Whatever goes wrong, it is an empty one, and the host goes on. */
function ask(event) {
  return new Promise((resolve) => {
    const [program, ...words] = HASHLINE.hook;
    const options = { env: { ...process.env, ...HASHLINE.env }, timeout: PATIENCE_MS, killSignal: "SIGKILL" };
    const child = execFile(program, words, options, (error, output) => resolve(error ? "" : output));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}));
}
