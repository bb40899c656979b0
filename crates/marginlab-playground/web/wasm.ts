// Compiles the crate to WebAssembly.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import binaryen from "binaryen";

const TARGET = "wasm32-unknown-unknown";

// Set here and not in Cargo.toml, where they would apply to every build.
const PROFILE = {
  CARGO_PROFILE_RELEASE_LTO: "fat",
  CARGO_PROFILE_RELEASE_PANIC: "abort",
  CARGO_PROFILE_RELEASE_STRIP: "true",
};

/** What the module may use: parts of WebAssembly 2.0. */
const FEATURES =
  binaryen.Features.BulkMemory |
  binaryen.Features.BulkMemoryOpt |
  binaryen.Features.MutableGlobals |
  binaryen.Features.NontrappingFPToInt |
  binaryen.Features.SignExt |
  binaryen.Features.SIMD128;

interface Metadata {
  target_directory: string;
  packages: { name: string; manifest_path: string }[];
}

function metadata(): Metadata {
  const words = ["metadata", "--locked", "--format-version=1", `--filter-platform=${TARGET}`];
  return JSON.parse(execFileSync("cargo", words, { encoding: "utf8", maxBuffer: Infinity }));
}

/**
 * An engine without relaxed SIMD refuses a whole module that holds any. pulp has such code, which
 * runs only if it is switched on, and nothing does that.
 */
function withoutRelaxedSimd(bytes: Uint8Array): Uint8Array {
  const module = binaryen.readBinary(bytes);
  module.setFeatures(FEATURES | binaryen.Features.RelaxedSIMD);
  module.runPasses(["remove-relaxed-simd", "dce", "remove-unused-module-elements"]);
  module.setFeatures(FEATURES);
  if (!module.validate()) throw new Error("the module needs more than the allowed features");
  return module.emitBinary();
}

/** The module's bytes. Its panic messages name no folder of the machine that built it. */
export function compile(): Uint8Array {
  const { target_directory, packages } = metadata();
  const folders = new Set(packages.map((crate) => dirname(dirname(crate.manifest_path))));
  const sysroot = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
  const flags = [sysroot, ...[...folders].sort()].map((from) => `--remap-path-prefix=${from}=.`);
  execFileSync(
    "cargo",
    ["build", "--release", "--locked", "--package=marginlab-playground", `--target=${TARGET}`],
    {
      stdio: "inherit",
      env: { ...process.env, ...PROFILE, CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") },
    },
  );
  const file = join(target_directory, TARGET, "release", "marginlab_playground.wasm");
  return withoutRelaxedSimd(readFileSync(file));
}
