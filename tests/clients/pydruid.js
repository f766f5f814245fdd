// Runs with_pydruid.py against a server, in the Python environment that is the second argument.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { skip } from "../support/server.js";
import { serveVisits } from "./visits.js";

const python = `${process.argv[3]}/bin/python`;
if (!existsSync(python))
  skip("pydruid is not installed; tests/install-clients installs it if micromamba is on the PATH.");

const { url } = await serveVisits();
const env = { ...process.env, VOLLEY_URL: url, no_proxy: "*" };
process.exitCode = spawnSync(python, ["-B", "tests/clients/with_pydruid.py"], { env, stdio: "inherit" }).status ?? 1;
