import pytest

SECRETS = ['from"the\\environment', "marked-by-the-schema"]


def manifest(**more):
    config = {"label": "Bearer ${API_KEY}", "token": SECRETS[1], **more}
    return {"agents": {"a": {"plugin": "handler", "config": config}}}


def assert_no_secret(site, *texts):
    stored = [
        p.read_bytes().decode("latin-1") for p in site.folder.glob(".plugbay/**/*") if p.is_file()
    ]
    for text in [*texts, *stored]:
        assert "the\\" not in text and SECRETS[1] not in text


@pytest.fixture(autouse=True)
def api_key(site):
    site.env["API_KEY"] = SECRETS[0]


def test_secrets_reach_no_log_journal_or_error(site):
    site.start(manifest())
    site.ask("a", "log-config")
    shown = [site.refusal("ask", "a", order) for order in ("throw", "refuse")]
    for command in (["ps", "--json"], ["log", "--json"], ["dead-letters"], ["graph"], ["check"]):
        shown.append(site.command(*command).stdout)
    site.stop()
    assert "thrown with [secret]" in shown[0]
    assert '"label":"Bearer [secret]"' in site.errors()
    assert_no_secret(site, site.errors(), *shown)


def test_secrets_are_not_shown_when_the_config_or_the_start_fails(site):
    wrong = site.run(manifest(ratio="${API_KEY}", fail_in="${API_KEY}"), code=2).stderr
    failed = site.run(manifest(fail_in="init"), code=1).stderr
    assert "must be a number" in wrong and "[secret]" in failed
    assert_no_secret(site, wrong, failed)
