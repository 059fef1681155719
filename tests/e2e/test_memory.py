import random
import sqlite3
import stat

import pytest
from harness import eventually
from team import call, refused, scripted

pytestmark = pytest.mark.linux


def serve(site, model=None, **config):
    memory = {"plugin": "memory", "config": config, "uses": ["model"] if model else []}
    site.start({"services": {"memory": memory, **({"model": model} if model else {})}})


def found(site, query, **more):
    return [item["text"] for item in call(site, "memory/search", query=query, **more)["items"]]


def test_items_are_stored_replaced_and_deleted_each_in_its_namespace(site):
    serve(site)
    made = call(site, "memory/store", text="old", metadata={"k": [1]}, source="s")["id"]
    item = {"id": made, "text": "old", "metadata": {"k": [1]}, "source": "s"}
    assert call(site, "memory/retrieve", id=made) == item
    call(site, "memory/store", text="new", id=made)
    call(site, "memory/store", text="new elsewhere", id=made, namespace="b")
    assert (found(site, "old"), found(site, "new")) == ([], ["new"])
    assert found(site, "new", namespace="none such") == []
    assert call(site, "memory/stats")["namespaces"] == {"b": 1, "default": 1}
    assert [call(site, "memory/delete", id=made)["deleted"] for _ in range(2)] == [1, 0]
    assert "either an id or a source" in refused(site, "memory/delete")
    assert call(site, "memory/retrieve", id=made) is None
    site.host.kill()
    site.host.wait()
    site.start(None, "--fresh")
    assert found(site, "new", namespace="b") == ["new elsewhere"]
    for file in site.folder.glob(".plugbay/plugbay/plugin-data/*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


QUERIES = {
    "what's up?": "So, what's up with it",
    "a-b": "the a-b test",
    "AND": "this AND that",
    "C++": "written in C++",
    "c": "written in C",
    "北京": "我喜欢北京的天气",
    "猫": "私の猫はかわいい",
    "ｶﾒﾗ": "新しいカメラを買った",
    "서울": "서울에서 살아요",
    "กรุงเทพ": "ฉันอยู่ที่กรุงเทพมหานคร",
    "हिन्दी": "मुझे हिन्दी पसंद है",
    "cafe meeting": "Meetings at the Café",
    "ΜΠΑΤΑΡΙΑ": "η μπαταρία",
    "елка": "Ёлка",
    "البطارية": "البَطَّارِيَّة",
    "STRASSE": "die Straße",
    "🙂": "fine 🙂",
    'note: "3.14" NEAR(': "pi is 3.14",
}


def test_any_human_text_is_a_query_and_finds_what_it_should(site):
    serve(site)
    for text in QUERIES.values():
        call(site, "memory/store", text=text)
    assert {query: found(site, query)[:1] for query in QUERIES} == {
        query: [text] for query, text in QUERIES.items()
    }
    assert found(site, "北京的天气怎么样？")[0] == QUERIES["北京"]
    assert found(site, "") == found(site, '"*^()') == []
    generator = random.Random(1)
    for _ in range(30):
        found(site, "".join(generator.choices("\"'*^:()-+# a北\0\u0301\u200d🙂ﷺ", k=12)))


def test_a_rare_word_wins_among_many_common_ones(site):
    (site.folder / "a.txt").write_text("the usual words of the day, again and again.\n\n" * 6000)
    (site.folder / "b.txt").write_text("the unusual zebra")
    serve(site, passage_size="50B")
    assert call(site, "memory/ingest", path=".")["passages"] == 6001
    assert found(site, "what of the usual zebra?") == ["the unusual zebra"]
    assert len(found(site, "the usual words")) == 5


def test_with_a_model_it_finds_by_meaning_and_notices_another_model(site, provider):
    directions = {"puppy": [1, 0.1, 0], "dog": [1, 0, 0], "dog days": [0, 1, 0], "tax": [0, 0, 2]}
    name = "first"

    def answer(body):
        return {"model": name, "data": [{"embedding": directions[it]} for it in body["input"]]}

    provider.answer = answer
    serve(site)
    call(site, "memory/store", text="tax")
    assert "needs an embedding model" in refused(site, "memory/search", query="x", mode="hybrid")
    site.stop()
    serve(site, provider.model())
    for text in ("puppy", "dog days"):
        call(site, "memory/store", text=text, id=text)
    assert found(site, "dog", mode="text") == ["dog days"]
    assert found(site, "dog", mode="semantic", limit=1) == ["puppy"]
    assert found(site, "dog") == ["dog days", "puppy"]
    assert call(site, "memory/search", query="dog")["unembedded"] == 1
    assert call(site, "memory/embed") == {"embedded": 1}
    call(site, "memory/delete", id="puppy")
    assert sorted(found(site, "dog", mode="semantic")) == ["dog days", "tax"]
    name = "second"
    assert 'made by "first"' in refused(site, "memory/search", query="dog")
    assert call(site, "memory/embed", again=True) == {"embedded": 2}
    assert found(site, "tax", mode="semantic")[0] == "tax"


def test_ingest_follows_a_folder_and_says_what_it_left_out(site):
    folder = site.folder / "root/docs"
    (folder / "deep").mkdir(parents=True)
    (site.folder / "outside.md").write_text("secret")
    (folder / "link.md").symlink_to(site.folder / "outside.md")
    files = {"a.md": "\ufeffalpha\r\nbeta\r\n".encode(), "deep/B.TXT": ("語" * 1000).encode()}
    files |= {".env.md": b"secret", "c.pdf": b"%PDF", "latin.txt": b"caf\xe9", "empty.md": b""}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    serve(site, scripted(), root="root")
    result = call(site, "memory/ingest", path="docs")
    assert (result["files"], result["passages"], result["skipped"]) == (3, 5, 3)
    assert '"docs/latin.txt" is not text in UTF-8' in result["reasons"]
    assert found(site, "secret", mode="text") == []
    best = call(site, "memory/search", query="beta")["items"][0]
    assert (best["text"], best["source"]) == ("alpha\nbeta", "docs/a.md")
    assert "".join(found(site, "語", mode="text")) == "語" * 1000

    (folder / "a.md").write_text("gamma")
    (folder / "deep/B.TXT").unlink()
    result = call(site, "memory/ingest", path="docs")
    assert (result["files"], result["unchanged"], result["removed"]) == (1, 1, 1)
    assert {"items": 1, "embedded": 1}.items() <= call(site, "memory/stats").items()
    assert "outside the root" in refused(site, "memory/ingest", path="..")
    assert "does not exist" in refused(site, "memory/ingest", path="dogs")


def test_an_ingest_that_is_killed_goes_on_and_gives_each_text_its_own_vector(site, provider):
    def answer(body):
        if len(provider.requests) == 3:
            provider.gate.wait()
        vectors = [[int(text) == place for place in range(200)] for text in body["input"]]
        return {"data": [{"embedding": list(map(int, vector))} for vector in vectors]}

    provider.answer = answer
    for number in range(200):
        (site.folder / f"{number}.txt").write_text(str(number))
    serve(site, provider.model())
    site.command("send", "memory/ingest", '{"path": "."}')
    eventually(lambda: len(provider.requests) == 3)
    site.host.kill()
    site.host.wait()
    site.start()
    site.until("memory", handled=1)
    assert len(provider.requests) == 5
    for number in range(0, 200, 20):
        assert found(site, str(number), mode="semantic", limit=1) == [str(number)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [("user_version = 99", "has schema version 99"), ("application_id = 1", "another program's")],
)
def test_a_database_that_it_does_not_know_is_left_alone(site, change, reason):
    serve(site, path="data/m.db")
    site.stop()
    file = site.folder / "data/m.db"
    database = sqlite3.connect(file)
    database.execute(f"PRAGMA {change}")
    database.close()
    before = file.read_bytes()
    assert reason in site.refusal("run")
    assert file.read_bytes() == before
