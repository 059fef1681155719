"""The official Python client against our server."""

import re

import anyio
import httpx2
import pytest
from gateway import TOKEN, Gateway
from harness import PATIENCE
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from system import BUILD, PROGRAM, ROOT, compile_plugin

pytestmark = pytest.mark.anyio

MANIFEST = {
    "agents": {"upper": {"plugin": "upper"}},
    "tools": {"greet": {"plugin": "greet"}, "test": {"plugin": "showcase"}},
    "expose": ["greet", "upper", "test"],
}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """The tool in the docs; and the same with other words."""
    folder = tmp_path_factory.mktemp("greet")
    source = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.DOTALL)[1]
    assert source.count("\n") <= 10
    (folder / "greet.cpp").write_text(source)
    compile_plugin(folder / "greet.cpp", folder / "greet.so", BUILD / "sdk/libplugbay_json.a")
    first = (folder / "greet.so").read_bytes()
    return first, first.replace(b"hello ", b"howdy ").replace(b"Greets", b"Salute")


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode, revision", [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_it_lists_calls_and_hears_of_a_reload(site, builds, transport, mode, revision):
    site.put("greet", builds[0])
    if transport == "stdio":
        site.write(MANIFEST)
        server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], cwd=site.folder)
    else:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=PATIENCE)
        server = streamable_http_client(Gateway(site, MANIFEST).url + "/mcp", http_client=http)
    changed, progress = anyio.Event(), []

    async def on_message(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            changed.set()

    async def on_progress(done, total, message):
        progress.append(message)

    def reload():
        site.put("greet", builds[1])
        site.command("reload", "greet")

    with anyio.fail_after(PATIENCE):
        async with Client(server, mode=mode, message_handler=on_message) as client:

            async def text_of(name, /, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            assert client.protocol_version == revision
            assert (await client.list_tools()).tools[0].input_schema["required"] == ["name"]
            assert await text_of("greet", name="世界") == "hello 世界"
            assert await text_of("upper", message="a") == "A"
            assert (
                await text_of("test_noise") == await text_of("test_region", region=" é") == "done"
            )
            assert (await client.call_tool("greet", {"name": 1})).is_error
            await client.call_tool("test_tool_with_progress", {}, progress_callback=on_progress)
            assert progress == ["0,", "1,", "2,"]

            async with anyio.create_task_group() as group:
                group.start_soon(text_of, "test_hold")
                await anyio.to_thread.run_sync(lambda: site.until("test", active=1))
                group.cancel_scope.cancel()
            await anyio.to_thread.run_sync(lambda: site.until("test", active=0))

            if mode == "legacy":
                reload()
                await changed.wait()
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    reload()
                    await anext(aiter(changes))
            assert (await client.list_tools()).tools[0].description == "Salute someone."
            assert await text_of("greet", name="you") == "howdy you"
