// node stage.js VERSION PLATFORM BINARY FOLDER
//
// Lays out two packages in FOLDER: one that holds PLATFORM's binary, and the one that users install, which depends on
// every platform's package optionally. npm installs only the one whose `os` and `cpu` fit, and runs no script.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];
const project = path.join(__dirname, "..", "..");
const [version, platform, binary, folder] = process.argv.slice(2);

/**
 * @param {{name: string} & Record<string, unknown>} manifest
 * @param {string} program The one file in the package's `bin` folder.
 */
function stage(manifest, program) {
  const top = path.join(folder, manifest.name);
  const copy = path.join(top, "bin", path.basename(program));
  fs.mkdirSync(path.dirname(copy), { recursive: true });
  fs.copyFileSync(program, copy);
  fs.chmodSync(copy, 0o755);
  for (const file of ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]) {
    fs.copyFileSync(path.join(project, file), path.join(top, file));
  }
  const whole = { ...manifest, version, license: "MIT OR Apache-2.0" };
  fs.writeFileSync(path.join(top, "package.json"), `${JSON.stringify(whole, null, 2)}\n`);
}

if (!PLATFORMS.includes(platform)) {
  console.error(`error: there is no npm package for ${platform}`);
  process.exit(2);
}
const [os, cpu] = platform.split("-");
stage(
  {
    name: `kanban-guard-${platform}`,
    description: `The kanban-guard binary for ${platform}`,
    os: [os],
    cpu: [cpu],
    // Yarn would leave it in a zip file, where no hook can run it.
    preferUnplugged: true,
  },
  binary,
);
stage(
  {
    name: "kanban-guard",
    description: "Enforces the rules of a kanban board kept as Markdown files in git",
    bin: { "kanban-guard": "bin/launch.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((other) => [`kanban-guard-${other}`, version])),
  },
  path.join(__dirname, "launch.js"),
);
