import { createEmulator } from "emulate";

const { port, ...okta } = JSON.parse(process.argv[2]);
await createEmulator({ service: "okta", hostname: "127.0.0.1", port, seed: { okta } });
