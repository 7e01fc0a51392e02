import Provider from "oidc-provider";

// `issuer` is the address that clients use, which is the audience of their JWTs.
const { port, issuer, clients, scopes, lives } = JSON.parse(process.argv[2]);
const service = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };

new Provider(issuer, {
  clients: clients.map((client) => ({ ...service, scope: scopes.join(" "), ...client })),
  scopes,
  routes: { token: "/oauth2/v1/token", introspection: "/oauth2/v1/introspect" },
  ttl: { ClientCredentials: (_context, _token, client) => lives[client.clientId] ?? 3600 },
  features: {
    clientCredentials: { enabled: true },
    dPoP: { enabled: true },
    introspection: { enabled: true, allowedPolicy: () => true },
    devInteractions: { enabled: false },
  },
}).listen(port, "127.0.0.1");
