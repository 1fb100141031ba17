#!/usr/bin/env node
// Runs the binary in this platform's package. The hooks that it installs name the binary, so they never start node.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { isatty } = require("node:tty");

const holder = `kanban-guard-${process.platform}-${process.arch}`;

/**
 * @param {string} cause
 * @returns {never}
 */
function fail(cause) {
  console.error(`error: kanban-guard: ${cause}`);
  process.exit(2);
}

/** @returns {string} */
function findBinary() {
  try {
    return require.resolve(`${holder}/bin/kanban-guard${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${holder} is not installed\n` +
        "  help: install kanban-guard again without --omit=optional. If there is no such package, build from source.",
    );
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
// The binary must hear of a signal that is sent to this process alone. A terminal sends Ctrl-C to both.
process.on("SIGHUP", () => child.kill("SIGHUP"));
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGINT", () => isatty(0) || child.kill("SIGINT"));
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
