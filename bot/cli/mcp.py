"""`signoff mcp`."""

import os

from bot.cli.common import fail


def mcp() -> None:
    """Serve approval tools to an MCP client over stdio. Reads SIGNOFF_API_URL and SIGNOFF_API_TOKEN."""
    from bot.api.mcp import Api, build_server

    url, token = (os.environ.get(name, "").strip() for name in ("SIGNOFF_API_URL", "SIGNOFF_API_TOKEN"))
    if not url.startswith(("http://", "https://")):
        fail("Set SIGNOFF_API_URL to Signoff's address, such as http://127.0.0.1:3000.")
    if not token:
        fail("Set SIGNOFF_API_TOKEN. `signoff token create` makes one.")
    build_server(Api(url, token), os.environ.get("SIGNOFF_REQUESTER")).run()
