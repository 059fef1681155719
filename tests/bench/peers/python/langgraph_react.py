"""LangGraph's own ReAct agent. Usage: langgraph_react.py URL QUESTIONS ANSWER

It prints the CPU time and the time that the questions took, after as many again to warm up.
"""

import sys
import time

from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent


def calculator(expression: str) -> str:
    """Evaluates arithmetic."""
    return str(sum(map(int, expression.split("+"))))


url, questions, answer = sys.argv[1:]
agent = create_react_agent(ChatOpenAI(base_url=url, model="m", api_key="none"), [calculator])
for _ in range(2):
    cpu, wall = time.process_time(), time.perf_counter()
    for _ in range(int(questions)):
        assert agent.invoke({"messages": [("user", "count")]})["messages"][-1].content == answer
print(time.process_time() - cpu, time.perf_counter() - wall)
