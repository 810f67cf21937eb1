"""One tool call as a step, for trainers that run a model's calls themselves."""

from triage_gym.results import Json, Result

OVER = "The episode is over."


def message_for(tool: str, arguments: Json) -> Json:
    """In a message, no argument can be taken for a control such as `episode_id`."""
    call = {"type": "function", "function": {"name": tool, "arguments": arguments}}
    return {"role": "assistant", "tool_calls": [call]}


def told_after(result: Result) -> str:
    told: str = result.messages[-1]["content"]
    return f"{told}\n{OVER}" if result.done and OVER not in told else told
