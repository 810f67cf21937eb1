import subprocess
import sys

from mcp import Client

from app.registry import ENVIRONMENTS
from harness.snippets import snippet

ACTIONS = {"categorize", "set_priority", "respond", "escalate", "add_note", "close", "noop"}


def test_the_documented_episode(server):
    code = snippet("integrations.md", "from mcp import", server.url)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    (episode,) = server.sql("SELECT * FROM analytics.episodes WHERE run = 'mcp'")
    assert done.stdout.splitlines()[-1] == f"True {episode['score']}"


async def test_each_action_is_a_tool_that_pays_as_a_step_does(server, http):
    base = "/envs/support-workflow"
    rules = ENVIRONMENTS["support-workflow"].agent("keyword")
    over_http = http.post(f"{base}/reset", json={"task": "task_hard", "seed": 1}).json()
    async with Client(f"{server.url}{base}/mcp") as gym:
        tools = {tool.name for tool in (await gym.list_tools()).tools}
        assert tools == ACTIONS | {"start_episode", "observe"}
        await gym.call_tool("start_episode", {"task": "task_hard", "seed": 1})
        while not over_http["done"]:
            action = rules(over_http["observation"])
            over_http = http.post(f"{base}/step", json=action).json()
            reply = (await gym.call_tool(action.pop("action_type"), action)).structured_content
            for part in ("observation", "reward", "done"):
                assert reply[part] == over_http[part]
        assert (await gym.call_tool("noop", {})).is_error


async def test_connections_do_not_share_an_episode(server):
    url = f"{server.url}/envs/support-workflow/mcp"
    async with Client(url) as one, Client(url) as other:
        await one.call_tool("start_episode", {})
        assert (await other.call_tool("noop", {})).is_error
        assert not (await one.call_tool("noop", {})).is_error
