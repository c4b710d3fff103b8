"""Has the official Model Context Protocol client list and call every tool of `ousast mcp`.

Usage: mcp_client.py OUSAST
"""

import json
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import jsonschema
from mcp import Client, StdioServerParameters
from mcp.types import TextContent

OUSAST = Path(sys.argv[1]).resolve()
EXAMPLE = Path(__file__).resolve().parents[2] / "benchmarks" / "examples" / "flask-shop" / "vulnerable"


class Protocol(unittest.IsolatedAsyncioTestCase):
    def server(self) -> StdioServerParameters:
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        root = shutil.copytree(EXAMPLE, home / "project")
        variables = {"PATH": os.environ["PATH"], "HOME": str(home)}
        return StdioServerParameters(command=str(OUSAST), args=["mcp"], env=variables, cwd=root)

    async def use_every_tool(self, client: Client) -> None:
        uncalled = {tool.name: tool for tool in (await client.list_tools()).tools}

        async def call(name: str, /, **arguments: Any) -> str:
            tool = uncalled.pop(name)
            self.assertTrue(tool.description)
            jsonschema.validate(arguments, tool.input_schema)
            result = await client.call_tool(name, arguments)
            self.assertFalse(result.is_error, result.content)
            return "".join(block.text for block in result.content if isinstance(block, TextContent))

        finding = json.loads(await call("scan"))["findings"][0]
        function = f"{finding['path']}::{finding['function']}"
        self.assertTrue(json.loads(await call("finding", id=finding["id"]))["trace"])
        self.assertIn(finding["id"], await call("callers", name=function, transitive=True))
        self.assertIn(finding["path"], await call("scout", prompt=f"Where is {function} defined?"))
        self.assertIn("budget.md", await call("harness_init", mission="Audit the shop"))
        self.assertIn(finding["id"], await call("harness_explore", question=f"What reaches {function}?"))
        self.assertIn("E001 verified", await call("harness_verify"))
        self.assertIn("Done: ", await call("harness_status"))
        self.assertIn("## Verified", await call("harness_report"))
        self.assertEqual(list(uncalled), [])
        self.assertTrue((await client.call_tool("scan", {"path": ".."})).is_error)

    async def test_a_client_that_discovers_the_server(self) -> None:
        async with Client(self.server()) as client:
            await self.use_every_tool(client)

    async def test_a_client_that_shakes_hands(self) -> None:
        async with Client(self.server(), mode="legacy") as client:
            await self.use_every_tool(client)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
