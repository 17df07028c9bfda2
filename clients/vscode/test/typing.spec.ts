import { expect } from "@playwright/test";
import { anchorOf } from "./support/agent";
import { test } from "./support/fixtures";
import { linesToText } from "./support/sandbox";

const EDITS = 200;
const KEY_DELAY_MS = 50;
const FILE = "race.txt";
const OVERTAKEN = "[E_BUFFER_CONFLICT] Nothing was written";
const MAX_RESENT = 20;

/** Edits grow, keep or shrink the file, so that one applied to a stale version would hit another line. */
function replacementOf(slot: number): string[] {
  return Array.from({ length: slot % 3 }, (_, part) => `agent ${slot} part ${part}`);
}

test(`${EDITS} agent edits during typing lose no key, and none is misplaced`, async ({
  sandbox,
  workbench,
  agent,
}) => {
  test.setTimeout(600_000);
  const slots = Array.from({ length: EDITS }, (_, slot) => slot);
  const fileWith = (middle: string, linesOf: (slot: number) => string[]) =>
    linesToText([
      ...slots.slice(0, EDITS / 2).flatMap(linesOf),
      middle,
      ...slots.slice(EDITS / 2).flatMap(linesOf),
    ]);
  const original = fileWith("", (slot) => [`slot ${slot}`]);
  sandbox.write(FILE, original);
  await workbench.open(FILE);
  await workbench.press(...Array<string>(EDITS / 2).fill("ArrowDown"));
  let typed = "start";
  await workbench.type(typed);
  await expect.poll(() => agent.read(FILE)).toContainEqual(expect.objectContaining({ text: typed }));
  const rows = await agent.read(FILE);

  const started = Date.now();
  const agentDone = new AbortController();
  let resent = 0;
  const edit = async (slot: number): Promise<void> => {
    try {
      expect(await agent.replaceAt(FILE, anchorOf(rows, `slot ${slot}`), replacementOf(slot))).toBe("buffer");
    } catch (error) {
      // On a busy machine, keys can overtake every attempt. An agent then sends its edit again.
      if (!String(error).includes(OVERTAKEN) || ++resent > MAX_RESENT) throw error;
      await edit(slot);
    }
  };
  const editing = async () => {
    // A stride that shares no factor with EDITS visits every slot, above and below the cursor by turns.
    for (const turn of slots) await edit((turn * 101) % EDITS);
  };
  const typing = async () => {
    for (let word = 0; !agentDone.signal.aborted; word++) {
      const keys = `${word % 2 ? " " : "\n"}w${word}`;
      await workbench.page.keyboard.type(keys, { delay: KEY_DELAY_MS });
      typed += keys;
    }
  };
  await Promise.all([editing().finally(() => agentDone.abort()), typing()]);
  console.log(
    `${EDITS} edits during ${typed.length} keystrokes in ${(Date.now() - started) / 1000} s, ${resent} sent again`,
  );

  expect(sandbox.read(FILE)).toBe(original);
  await workbench.save(FILE);
  expect(sandbox.read(FILE)).toBe(fileWith(typed, replacementOf));
});
