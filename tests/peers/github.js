// emulate's GitHub, with one repository and one App that has the permissions in the recipe's guide.
import { createEmulator } from "emulate";

const { port, token, app } = JSON.parse(process.argv[2]);

await createEmulator({
  service: "github",
  port,
  hostname: "127.0.0.1",
  baseUrl: `http://127.0.0.1:${port}`,
  seed: {
    tokens: { [token]: { login: "acme", scopes: ["repo", "admin:repo_hook"] } },
    github: {
      users: [{ login: "acme" }],
      repos: [{ owner: "acme", name: "shop", private: true, auto_init: true }],
      apps: [
        {
          app_id: app.id,
          slug: "signoff",
          name: "Signoff",
          private_key: app.key,
          permissions: { actions: "read", contents: "read", deployments: "write" },
          installations: [{ installation_id: app.installation, account: "acme" }],
        },
      ],
    },
  },
});
