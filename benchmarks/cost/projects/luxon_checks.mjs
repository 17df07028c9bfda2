// The hidden checks of luxon.toml. Run in the repository, with a task's name.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const load = (path) => import(pathToFileURL(path));
const read = (path) => readFileSync(path, "utf8");

// Counted from before the library loads, since it may keep these classes in constants.
const constructions = {};
for (const name of ["ListFormat", "NumberFormat", "DateTimeFormat", "RelativeTimeFormat"]) {
  Intl[name] = new Proxy(Intl[name], {
    construct(target, args) {
      constructions[name] += 1;
      return new target(...args);
    },
  });
}

const { DateTime, Duration, Interval, Settings } = await load("src/luxon.js");
Settings.defaultLocale = "en-US";
Settings.defaultZone = "utc";

const checks = {
  mountain_time() {
    for (const [zone, hour] of Object.entries({ MST: 16, MDT: 15, CST: 15, PST: 17 })) {
      assert.equal(DateTime.fromRFC2822(`Mon, 15 Jan 2024 09:00:00 ${zone}`).hour, hour, zone);
    }
  },

  empty_when_invalid() {
    const start = DateTime.utc(2024);
    assert.equal(Interval.invalid("for a check").isEmpty(), false);
    assert.equal(Interval.after(start, 0).isEmpty(), true);
    assert.equal(Interval.after(start, 1).isEmpty(), false);
  },

  after_midnight() {
    for (const [text, hour] of Object.entries({ "12:30 AM": 0, "12:30 PM": 12, "1:30 AM": 1, "11:30 PM": 23 })) {
      assert.equal(DateTime.fromFormat(text, "h:mm a").hour, hour, text);
    }
    assert.equal(DateTime.fromFormat("12:30", "h:mm").hour, 12);
  },

  half_year() {
    for (const [month, half] of [[1, 1], [6, 1], [7, 2], [12, 2]]) {
      assert.equal(DateTime.utc(2024, month).halfYear, half);
      assert.equal(DateTime.utc(2024, month).toFormat("yyyy 'H'B"), `2024 H${half}`);
    }
    assert.equal(DateTime.invalid("for a check").halfYear, NaN);
    assert.equal(DateTime.fromFormat("2024 H1", "yyyy 'H'B").toISODate(), "2024-01-01");
    assert.equal(DateTime.fromFormat("2024 H2", "yyyy 'H'B").toISODate(), "2024-07-01");
    assert.equal(DateTime.fromFormat("2024 Q2", "yyyy 'Q'q").toISODate(), "2024-04-01");
    assert.ok(/\*\/\s*get halfYear\b/.test(read("src/datetime.js")), "the getter has no documentation");
    assert.ok(/half|halves/i.test(read("README.md")), "the README does not mention it");
  },

  async rename_pad() {
    const { zeroPad } = await load("src/impl/util.js");
    assert.deepEqual([zeroPad?.(7), zeroPad?.(-7, 3)], ["07", "-007"]);
    for (const file of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".js"))) {
      const code = read(`src/${file}`).replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
      assert.ok(!/(?<!\.)\bpadStart\b/.test(code), `${file} still has the old name`);
    }
    const time = DateTime.fromISO("2024-03-09T04:05:06.007-03:30", { setZone: true });
    assert.equal(time.toISO(), "2024-03-09T04:05:06.007-03:30");
    assert.equal(time.setZone("UTC+1").toISO({ format: "basic" }), "20240309T083506.007+01:00");
    assert.equal(time.toFormat("MM ZZ ZZZ"), "03 -03:30 -0330");
    assert.equal(time.toHTTP(), "Sat, 09 Mar 2024 07:35:06 GMT");
  },

  one_intl_cache() {
    const time = DateTime.utc(2024, 3, 9);
    let daysBack = 0;
    const uses = {
      ListFormat: () => Duration.fromObject({ days: 1, hours: 2 }).toHuman(),
      NumberFormat: () => Duration.fromObject({ days: 1 }).toHuman(),
      DateTimeFormat: () => time.toLocaleString(),
      RelativeTimeFormat: () => time.toRelative({ locale: "fr", base: time.minus({ days: ++daysBack }) }),
    };
    for (const [name, use] of Object.entries(uses)) {
      use();
      constructions[name] = 0;
      use();
      assert.equal(constructions[name], 0, `${name} is not cached`);
      Settings.resetCaches();
      use();
      assert.ok(constructions[name] > 0, `${name} outlives a reset`);
    }
    Settings.resetCaches();
    const day = Duration.fromObject({ days: 1, hours: 2 });
    assert.equal(day.toHuman(), "1 day, 2 hours");
    assert.equal(day.toHuman({ listStyle: "long" }), "1 day and 2 hours");
    assert.equal(time.toLocaleString(), "3/9/2024");
    assert.equal(time.setLocale("fr").toLocaleString(), "09/03/2024");
    assert.ok(read("src/impl/locale.js").split("JSON.stringify(").length <= 2, "the key is built in several places");
  },
};

try {
  await checks[process.argv[2]]();
} catch (error) {
  console.error(error.stack.split("\n").slice(0, 10).join("\n"));
  process.exitCode = 1;
}
