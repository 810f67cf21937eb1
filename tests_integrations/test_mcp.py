import subprocess
import sys

from mcp import Client

from harness.snippets import snippet
from tests_integrations.desk import TOOLS, ends_of, runbook_calls
from triage_server.installed.registry import ENVIRONMENTS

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


async def test_a_whole_episode_of_the_service_desk(server, unique):
    _, calls = runbook_calls(server, seed=3)
    async with Client(
        f"{server.url}/envs/service-desk/mcp?task=fix&seed=3&difficulty=1&run={unique}"
    ) as gym:
        assert len((await gym.list_tools()).tools) == len(TOOLS) + 2
        await gym.call_tool("start_episode", {"task": "fix", "seed": 3, "difficulty": 9})
        for call in calls:
            reply = await gym.call_tool(call["tool"], call["arguments"])
    assert reply.structured_content["info"]["success"]
    assert ends_of(server, unique) == [("done", 1)]


async def test_the_sdk_hears_that_a_dataset_changed_the_tools(server, tmp_path):
    file, heard = tmp_path / "fruit.csv", []
    rows = [f"Box {at} of {kind} is late,{kind},LOW" for at in range(9) for kind in ("fig", "yam")]
    file.write_text("\n".join(["text,category,priority", *rows]))
    server.cli("import", file, "--name", "sdk-fruit").check_returncode()

    async def hear(message):
        heard.append(message.method)

    async with Client(f"{server.url}/mcp", message_handler=hear, mode="legacy") as gym:
        await gym.list_tools()
        await gym.call_tool("start_episode", {"dataset": "sdk-fruit"})
        labels = (await gym.list_tools()).tools[0].input_schema["properties"]["category"]["enum"]
    assert sorted(map(str.casefold, labels)) == ["fig", "yam"]
    assert heard == ["notifications/tools/list_changed"]
