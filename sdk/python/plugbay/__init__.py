"""Plugbay agents and tools in Python, and a client for a running host."""

from ._agent import Agent, tool
from ._blocking import Host, Subscription, attach, start
from ._client import AsyncHost, AsyncSubscription, attach_async, start_async
from ._context import Context
from ._messages import Content, Error, Event, Message, Priority, Status

__all__ = [
    "Agent",
    "AsyncHost",
    "AsyncSubscription",
    "Content",
    "Context",
    "Error",
    "Event",
    "Host",
    "Message",
    "Priority",
    "Status",
    "Subscription",
    "attach",
    "attach_async",
    "start",
    "start_async",
    "tool",
]
