import { readFileSync } from "node:fs";
import { startServer } from "../support/server.js";

export const serveVisits = () => startServer(readFileSync(new URL("visits.sql", import.meta.url)));
