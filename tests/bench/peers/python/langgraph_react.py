"""LangGraph's own ReAct agent. Usage: langgraph_react.py URL QUESTIONS AT_ONCE ANSWER

It prints the CPU time and the time that the questions took, after as many again to warm up.
"""

import asyncio
import sys
import time

from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent


def calculator(expression: str) -> str:
    """Evaluates arithmetic."""
    return str(sum(map(int, expression.split("+"))))


url, questions, width, answer = sys.argv[1:]
agent = create_react_agent(ChatOpenAI(base_url=url, model="m", api_key="none"), [calculator])
inputs = [{"messages": [("user", "count")]} for _ in range(int(questions))]
with asyncio.Runner() as runner:
    for _ in range(2):
        cpu, wall = time.process_time(), time.perf_counter()
        if width == "1":
            results = [agent.invoke(each) for each in inputs]
        else:
            results = runner.run(agent.abatch(inputs, {"max_concurrency": int(width)}))
        assert all(result["messages"][-1].content == answer for result in results)
print(time.process_time() - cpu, time.perf_counter() - wall)
