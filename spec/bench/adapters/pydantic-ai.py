"""Runs one scenario on Pydantic AI. It reads the scenario as a first line, and then takes turns as pair.mjs asks."""

import asyncio
import json
import sys
import time
from typing import Literal

job = json.loads(input())
before_imports = time.process_time()
from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput, Tool, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import_seconds = time.process_time() - before_imports


def report(seconds, calls):
    print(json.dumps({"cost": seconds * 1000, "calls": calls}), flush=True)


class Answer(BaseModel):
    status: Literal["shipped", "pending"]
    summary: str
    risk: int
    tags: list[str]


class Item(BaseModel):
    id: int
    name: str
    note: str


class Items(BaseModel):
    elements: list[Item]


executed = 0


async def look_up(id: str, step: int, detail: Literal["short", "full"]) -> str:
    global executed
    executed += 1
    return f"result#{step}; the order was shipped on Monday"


def agent_with(**options):
    provider = OpenAIProvider(base_url=job["baseURL"], api_key=job["apiKey"])
    return Agent(OpenAIChatModel(job["MODEL"], provider=provider), instructions=job["SYSTEM"], **options)


def tool_loop():
    names = ["get_order", "get_customer", "get_invoice", "get_shipment", "get_refund"]
    tools = [Tool(look_up, name=name, description=f"Look up a record ({name}).") for name in names]
    agent = agent_with(tools=tools, output_type=NativeOutput(Answer))

    async def work():
        before = executed
        result = await agent.run(job["PROMPT"], usage_limits=UsageLimits(request_limit=job["MAX_STEPS"]))
        assert result.output.model_dump() == job["expected"] and executed - before == job["size"]

    return work


def partials():
    agent = agent_with(output_type=NativeOutput(Items))

    async def work():
        async with agent.run_stream(job["PROMPT"]) as stream:
            async for _ in stream.stream_output():
                pass
            assert (await stream.get_output()).model_dump_json() == job["expected"]

    return work


def text():
    agent = agent_with()

    async def work():
        async with agent.run_stream(job["PROMPT"]) as stream:
            assert "".join([piece async for piece in stream.stream_text(delta=True)]) == job["expected"]

    return work


async def take_turns(work):
    """As `repeated` in scenario.mjs."""
    for _ in sys.stdin:
        before, until, calls = time.process_time(), time.monotonic() + 0.1, 0
        while time.monotonic() < until:
            await work()
            calls += 1
        report(time.process_time() - before, calls)


print("ready", flush=True)
if job["kind"] == "import":
    input()
    report(import_seconds, 1)
else:
    make_work = {"loop": tool_loop, "object": partials, "text": text}[job["kind"]]
    asyncio.run(take_turns(make_work()))
