import { defineConfig } from "@playwright/test";

// scripts/test-editors runs this, with code-server, Chromium and hashline on PATH.
export default defineConfig({
  testDir: "test",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  reporter: "list",
});
