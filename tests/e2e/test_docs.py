"""The docs' own code, built and run as a reader would."""

import re
import subprocess

import pytest
from harness import PATIENCE, Site, eventually
from system import BUILD, ROOT, compile_plugin
from team import scripted

pytestmark = [pytest.mark.heavy, pytest.mark.linux]

BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n([^$]*)", re.MULTILINE)
CHANGE = re.compile(r"reload ~|apply \+")


def blocks(page, language):
    found = BLOCK.findall((ROOT / page).read_text())
    return [code for _, written_in, code in found if written_in == language]


def test_the_first_plugin_tutorial_works_as_written(site):
    site.env |= {"PLUGBAY": str(ROOT), "PATH": f"{BUILD}/bin:{site.env['PATH']}"}
    (site.folder / "plugins").mkdir()

    def shell(command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(
            ["bash", "-c", command], cwd=site.folder, env=site.env, timeout=PATIENCE, **options
        )

    # The first block only sets the variables above and makes the folder.
    for file, language, code in BLOCK.findall((ROOT / "docs/first-plugin.md").read_text())[1:]:
        if file:
            (site.folder / file).write_text(code)
        elif language == "console":
            for command, expected in COMMAND.findall(code):
                assert shell(command).stdout == expected
        else:
            for command in code.splitlines():
                if command == "plugbay run &":
                    site.start()
                else:
                    assert (done := shell(command)).returncode == 0, done.stdout
    eventually(lambda: site.host.poll() == 0)
    # The example in the page on tests is written for this project.
    (site.folder / "example.yaml").write_text(blocks("docs/testing.md", "yaml")[0])
    assert site.command("test", "example.yaml").stdout.endswith("1 passed, 0 failed\n")


def test_the_readmes_example_runs(site):
    (site.folder / "plugins").mkdir()
    (site.folder / "greeter.cpp").write_text(blocks("README.md", "cpp")[0])
    compile_plugin(site.folder / "greeter.cpp", site.folder / "plugins/greeter.so")
    assert site.run(blocks("README.md", "yaml")[1]).stdout == "hello world\n"


def test_the_readmes_development_loop_works_as_written(site):
    site.command("new", "greeter")
    project = Site(site.folder / "greeter")
    project.env["PATH"] = f"{BUILD}/bin:{site.env['PATH']}"
    try:
        project.start(command="dev")
        for command, expected in COMMAND.findall("".join(blocks("README.md", "console"))):
            command, _, pause = command.partition(" && sleep")
            changes = len(CHANGE.findall(project.errors()))
            options = {"cwd": project.folder, "env": project.env, "text": True, "shell": True}
            assert subprocess.check_output(command, **options) == expected
            if pause:
                eventually(lambda n=changes: len(CHANGE.findall(project.errors())) > n)
    finally:
        project.close()


def test_the_manifest_references_example_runs(site):
    assert site.run(blocks("docs/manifest.md", "yaml")[0]).stdout == "2 be\n1 not\n1 or\n2 to\n"


def test_the_typed_config_example_runs(site):
    (site.folder / "stepper.cpp").write_text(blocks("docs/sdk.md", "cpp")[0])
    compile_plugin(
        site.folder / "stepper.cpp", site.folder / "s.so", BUILD / "sdk/libplugbay_json.a"
    )
    site.start({"agents": {"s": {"plugin": "./s.so", "config": {"step": 5, "token": "abcd"}}}})
    assert site.ask("s", "") == '{"total":5}'


def test_the_embedding_example_runs(site):
    (site.folder / "main.cpp").write_text(blocks("docs/embedding.md", "cpp")[0])
    includes = [f"-I{ROOT}/host", f"-I{ROOT}/sdk/include"]
    libraries = [BUILD / "host/libplugbay_runtime.a", BUILD / "sdk/libplugbay_json.a"]
    command = ["g++", "-std=c++20", *includes, "main.cpp", *libraries, "-lfmt", "-lyaml-cpp"]
    subprocess.run(command, cwd=site.folder, check=True)
    assert subprocess.check_output([site.folder / "a.out"], text=True) == "hello!\n"


@pytest.mark.parametrize(
    "page", "teams models memory workflows tools oversight mcp http telemetry nodes".split()
)
def test_the_manifests_in_the_pages_on_bundled_plugins_pass_check(site, page):
    (site.folder / "npx").symlink_to("/bin/true")  # which check only looks for
    site.env["PATH"] += f":{site.folder}"
    site.env |= {"OPENAI_API_KEY": "key", "ANTHROPIC_API_KEY": "key", "NATS_TOKEN": "token"}
    assert (manifests := blocks(f"docs/{page}.md", "yaml"))
    for manifest in manifests:
        site.write(manifest)
        site.command("check")


def test_the_workflow_example_gives_what_its_page_says(site):
    site.start(blocks("docs/workflows.md", "yaml")[0])
    assert f"gives `{site.ask('flow', '6*7')}`" in (ROOT / "docs/workflows.md").read_text()


def test_the_protocols_example_runs(site):
    (site.folder / "poet.cpp").write_text(blocks("docs/protocols.md", "cpp")[0])
    compile_plugin(site.folder / "poet.cpp", site.folder / "p.so", BUILD / "sdk/libplugbay_json.a")
    model = scripted({"instructions": "verse", "text": "a rose"})
    site.start({"agents": {"poet": {"plugin": "./p.so", "uses": "model"}, "model": model}})
    assert site.ask("poet", "?") == site.ask("poet", "?", "--stream") == "a rose"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
