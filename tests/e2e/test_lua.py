"""What is particular to Lua scripts. test_conformance.py has the rest."""

import json

import pytest
from harness import eventually

# Runs each message as Lua, with self and ctx in reach.
EVALUATOR = """
return {
  state = {},
  on_message = function(self, ctx, msg)
    local chunk = assert(load("local self, ctx, msg = ... " .. msg.text, "@typed.lua"))
    return chunk(self, ctx, msg) or "nothing"
  end,
}
"""
COUNTER = """
local state = { count = 0 }
return {
  state = state,
  on_message = function(_, _, msg)
    state.count = state.count + 1
    return "v1 " .. state.count
  end,
}
"""


def put(site, name, source):
    path = site.folder / "plugins" / f"{name}.lua"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(source if isinstance(source, bytes) else source.encode())
    return path


def evaluator(site, **terms):
    put(site, "it", EVALUATOR)
    agents = {"it": {"plugin": "it", "config": {"lua": terms}}, "echo": {"plugin": "echo"}}
    site.start({"agents": agents})


def test_a_dropped_script_runs_and_is_reloaded_on_save_with_its_state(site):
    (site.folder / "plugins").mkdir()
    site.start("autoload: true", "--watch")
    put(site, "_module", "return { word = 'v2 ' }")
    put(site, "counter", COUNTER)
    eventually(lambda: "counter" in site.ps())
    assert site.ask("counter", "") == "v1 1"
    put(site, "counter", COUNTER.replace("+ 1", "+ + 1"))
    eventually(lambda: "counter.lua:6: unexpected symbol" in site.errors())
    assert site.ask("counter", "") == "v1 2"
    changed = COUNTER.replace('"v1 "', 'require("_module").word .. state.added')
    put(site, "counter", changed.replace("count = 0", "count = 0, added = '#'"))
    site.until("counter", reloads=1)
    assert site.ask("counter", "") == "v2 #3"
    assert "_module" not in site.errors()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: b"#!/usr/bin/env lua" + text.encode(),
    ],
    ids=["bom", "crlf", "shebang"],
)
def test_a_script_may_be_saved_in_any_usual_way(site, saved):
    put(site, "counter", saved(COUNTER.replace('"v1 " .. state.count', "error('here')")))
    site.start({"agents": {"counter": {"plugin": "counter"}}})
    assert "counter.lua:7: here" in site.refusal("ask", "counter", "")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("\n\nreturn {", "it.lua:3: unexpected symbol"),
        ("\nlocal x = nil + 1", "it.lua:2: attempt to perform arithmetic"),
        ("\nwhile true do end", "it.lua:2: it passed its limit of 100000000 instructions"),
        ("\nio.open('x')", "it.lua:2: io.open needs"),
        ("", "should end by returning a table"),
        ("return {on_mesage = print}", "on_mesage is no handler; there are on_message, "),
        ("return {call = print, arguments = {w = 'float'}}", "arguments.w has the type float"),
        ("return {on_mesage = print}", "on_mesage is no handler"),
        ("return {}", "with on_message, on_timer or call"),
        ("return {call = print, state = 3}", "its state is a number, and should be a table"),
        ("return {call = print, arguments = {step = 1}}", "arguments.step should describe a field"),
        ("return {call = print, arguments = {a = 'text'}}", "arguments.a has the type text"),
        ("\x1bLua", "attempt to load a binary chunk"),
        ("return {}".encode("utf-16"), "is UTF-16"),
    ],
)
def test_a_mistake_in_a_script_is_named_with_its_line(site, source, reason):
    put(site, "it", source)
    site.write({"agents": {"it": {"plugin": "it"}}})
    assert reason in site.command("check", code=2).stderr


def test_a_name_that_fits_a_script_and_a_library_is_refused(site):
    put(site, "twin", COUNTER)
    site.put("twin", b"")
    site.write({"agents": {"it": {"plugin": "twin"}}})
    assert "twin.lua exist" in site.command("check", code=2).stderr
    site.write({"agents": {"it": {"plugin": "twin.lua"}}})
    site.command("check")


def test_by_default_it_reaches_no_file_or_process(site):
    evaluator(site)
    (site.folder / "secret.lua").write_text("return 'secret'")
    for code in (
        "io.open('made', 'w')",
        "io.lines('secret.lua')",
        "io.popen('echo > made')",
        "os.execute('echo > made')",
        "os.remove('secret.lua')",
        "os.getenv('PATH')",
        "os.exit(3)",
        "dofile('secret.lua')",
        "loadfile('secret.lua')",
        "require('../secret')",
        "require('os')",
        "package.loadlib('a', 'b')",
        "debug.sethook()",
        "assert(load('\\27Lua'))",
    ):
        assert "typed.lua:1:" in site.refusal("ask", "it", code), code
    assert not (site.folder / "made").exists()


def test_the_manifest_can_allow_files_without_processes(site):
    evaluator(site, allow=["files"])
    site.ask("it", "local file <close> = io.open('made', 'w') file:write('yes')")
    assert (site.folder / "made").read_text() == "yes"
    assert "allow: [processes]" in site.refusal("ask", "it", "io.popen('echo')")


def test_no_loop_outlasts_the_limit_on_instructions(site):
    evaluator(site, instructions=200_000)
    for code in (
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "xpcall(function() while true do end end, function() while true do end end) return 1",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "local function f(n) for _ = 1, n > 0 and 2 or 0 do coroutine.wrap(f)(n - 1) end end f(60)",
        "local function f() ::a:: goto a end local x <close> = setmetatable({}, {__close = f}) f()",
        "table.sort({1, 2}, function() while true do end end)",
    ):
        assert "typed.lua:1: it passed its limit of 200000" in site.refusal("ask", "it", code), code
    assert "__gc is not" in site.refusal("ask", "it", "setmetatable({}, {__gc = print})")
    assert site.ask("it", "for _ = 1, 3 do for _ = 1, 1e5 do end ctx:sleep(0) end") == "nothing"


def test_a_timeout_ends_a_loop_that_its_limit_allows(site):
    evaluator(site, instructions=10**15)
    site.refusal("ask", "it", "while true do end", "--timeout", "100ms")
    assert site.ask("it", "return 'free'") == "free"


def test_passing_the_memory_limit_costs_one_task(site):
    evaluator(site, memory_mib=4)
    for code in (
        "local t = {} for i = 1, 1e7 do t[i] = {} end",
        "return ('x'):rep(1 << 30) .. ''",
        "local function f() f() end f()",
    ):
        assert "typed.lua:1: it passed its limit of 4 MiB" in site.refusal("ask", "it", code)
    assert "nests more than 64" in site.refusal("ask", "it", "local t = {} t[1] = t return t")
    site.ask("it", "self.state.big = ('x'):rep(1500000)")
    site.command("reload", "it")
    assert site.ask("it", "return #self.state.big") == "1500000"


def test_state_comes_back_exactly(site):
    evaluator(site)
    site.ask(
        "it",
        """local s, shared = self.state, {1, 1.0, -0.0, math.mininteger, 0.1, "\\0\\255", json.null}
        s.a, s.b, s.whole, s.list, s[true], s[2.5] = shared, shared, s, json.list(), false, 1/0""",
    )
    site.command("reload", "it")
    site.host.kill()
    site.host.wait()
    site.start()
    check = """local s = self.state
    return {s.a == s.b, s.whole == s, math.type(s.a[1]), math.type(s.a[2]), 1/s.a[3] < 0,
      s.a[4] == math.mininteger, s.a[5], s.a[6] == "\\0\\255",
      s.a[7], s.list, s[true], s[2.5] > 1e308}"""
    expected = [True, True, "integer", "float", True, True, 0.1, True, None, [], False, True]
    assert json.loads(site.ask("it", check)) == expected


def test_state_that_cannot_be_saved_is_named_and_the_old_script_serves_on(site):
    evaluator(site)
    site.ask("it", "self.state.jobs = {{run = print}}")
    assert "state.jobs.1.run is a function" in site.refusal("reload", "it")
    assert site.ask("it", "return #self.state.jobs") == "1"


def test_another_state_version_needs_migrate(site):
    put(site, "counter", COUNTER)
    site.start({"agents": {"counter": {"plugin": "counter"}}})
    site.ask("counter", "")
    second = COUNTER.replace("state = state,", "state = state, state_version = 2, --\n")
    put(site, "counter", second)
    assert "reads state version 2, not 1" in site.refusal("reload", "counter")
    migrate = "migrate = function(old, from) old.count = old.count * 100 + from end,"
    put(site, "counter", second.replace("--", migrate))
    site.command("reload", "counter")
    assert site.ask("counter", "") == "v1 102"


def test_what_it_does_is_repeatable(site):
    evaluator(site)
    code = """local seen = {os.time(), math.random(1e9)}
    for key in pairs {b = 1, c = 1, a = 1, [2] = 1, [-1] = 1} do seen[#seen + 1] = key end
    return seen"""
    assert json.loads(site.ask("it", code))[2:] == [-1, 2, "a", "b", "c"]
    numbers = [0.1 + 0.2, 0.6229016948897019, 5e-324, 1e300, -(2**63)]
    assert json.loads(site.ask("it", f"return json.decode('{numbers}')")) == numbers
    site.stop()
    site.command("replay", "it")


def test_it_reads_streams_and_answers_a_kept_message_after_a_reload(site):
    put(site, "it", EVALUATOR.replace(' or "nothing"', ""))
    site.start({"agents": {"it": {"plugin": "it"}, "other": {"plugin": "it"}}})
    read = """local all = ""
    for piece in ctx:ask_stream("other", "ctx:reply_part(msg, 'a') return 'b'") do
      all = all .. piece.text .. ";"
    end
    return all"""
    assert site.ask("it", read) == "a;b;"
    waiting = site.spawn("ask", "it", "self.state.kept = msg")
    site.until("it", handled=2)
    site.command("reload", "it")
    site.command("send", "it", "ctx:reply(self.state.kept, 'late')")
    assert waiting.communicate()[0] == "late\n"


def test_misuse_of_the_context_is_explained(site):
    evaluator(site)
    for code, reason in (
        ("ctx.send('echo', 'x')", "call this with a colon"),
        ("ctx:reply('x')", "expected the message to answer"),
        ("ctx:send('nobody', 'x')", '"nobody"'),
        ("ctx:send('echo', 'x', {prio = 1})", '"prio" is none of'),
        ("ctx:send('echo', {1, a = 2})", "keys to be texts"),
        ("ctx:sleep(-1)", "not negative"),
        ("coroutine.wrap(ctx.sleep)(ctx, 1)", "not inside a coroutine"),
        ("json.decode('[1,')", "not valid JSON"),
        ("error({})", "raised a table"),
    ):
        refusal = site.refusal("ask", "it", code)
        assert "typed.lua:1: " in refusal and reason in refusal, refusal
    assert "outside a coroutine" in site.refusal("ask", "it", "coroutine.yield('16 bytes of text')")
