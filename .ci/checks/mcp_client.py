"""usage: mcp_client.py story ERA CLONE-A CLONE-B, or mcp_client.py memory ERA CLONE. mcp.sh makes the clones."""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

START = datetime.now(UTC) - timedelta(days=1)
Data = dict[str, Any]


@asynccontextmanager
async def server(era: str, clone: Path, minutes: int = 0) -> AsyncIterator[Client]:
    """A new server in the clone, so many minutes into the story. It leaves its process id beside the clone."""
    script = 'echo $$ >"$PWD.pid"; exec kanban-guard mcp --now "$0"'
    now = (START + timedelta(minutes=minutes)).strftime("%Y-%m-%dT%H:%M:%SZ")
    parameters = StdioServerParameters(command="sh", args=["-c", script, now], cwd=clone, env=dict(os.environ))
    async with Client(parameters, mode=era, read_timeout_seconds=60) as client:
        yield client


async def call(client: Client, tool: str, **arguments: object) -> Data:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return dict(result.structured_content)


async def refused(client: Client, rule: str, tool: str, **arguments: object) -> str:
    """Gives the help, which the text must have too."""
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result
    finding = next(finding for finding in result.structured_content["findings"] if finding["rule"] == rule)
    assert finding["help"].splitlines()[0] in result.content[0].text, result
    return str(finding["help"])


def branches(clone: Path) -> str:
    return subprocess.check_output(["git", "ls-remote", "origin"], cwd=clone, text=True)


async def story(era: str, first: Path, second: Path) -> None:
    async with server(era, first) as a, server(era, second) as b:
        assert len((await a.list_tools()).tools) == 8
        assert [item["id"] for item in (await call(a, "list", ready=True))["items"]] == ["WB-001", "WB-002"]
        race = await asyncio.gather(*(client.call_tool("claim", {"id": "WB-001"}) for client in (a, b)))
        assert sorted(bool(result.is_error) for result in race) == [False, True], race
        winner, loser, lost = (second, first, a) if race[0].is_error else (first, second, b)
        await refused(lost, "claim-held", "claim", id="WB-001")

    async with server(era, winner, 40) as client:
        assert "`note`" in (await call(client, "show"))["lease"]
        lease = datetime.fromisoformat((await call(client, "note", message="Half way"))["item"]["lease_until"])
        assert lease > START + timedelta(hours=4), "a change did not renew the lease"
    (winner / "draft.txt").write_text("half done\n")
    await asyncio.to_thread(subprocess.check_call, ["git", "add", "draft.txt"], cwd=winner)

    async with server(era, winner, 400) as overtaken, server(era, loser, 400) as client:
        assert (await call(client, "claim", id="WB-001", take_over=True))["item"]["generation"] == 2
        assert "salvage" in await refused(overtaken, "stale-generation", "move", to="in-review")
        await call(overtaken, "release", salvage=True)
        assert "salvage/WB-001" in branches(loser)
        await call(client, "note", message="Took over the draft")
        done = await call(client, "move", to="in-review", tick="all", evidence="12 tests pass")
        assert done["item"]["status"] == "in-review", done


def resident_kibibytes(clone: Path) -> int:
    status = Path("/proc", Path(f"{clone}.pid").read_text().strip(), "status").read_text()
    return int(status.split("RssAnon:")[1].split()[0])


async def memory(era: str, clone: Path) -> None:
    async with server(era, clone) as client:
        sizes = []
        for number in range(1100):
            if number % 100 == 0:
                await call(client, "note", id="WB-001", message=f"Call {number}")
                sizes.append(resident_kibibytes(clone))
            await (call(client, "list") if number % 2 else call(client, "show", id="WB-002"))
        # A leak of 512 bytes in each call would show.
        assert resident_kibibytes(clone) - sizes[1] < 500, sizes


def main() -> None:
    part, era, *clones = sys.argv[1:]
    asyncio.run(story(era, Path(clones[0]), Path(clones[1])) if part == "story" else memory(era, Path(clones[0])))


if __name__ == "__main__":
    main()
