import socket

import pytest

TOKEN = "the-operators-long-secret"


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--host", ""), ("--allow-host", "tags.example")])
def test_it_opens_to_other_machines_only_with_a_token(star, monkeypatch, option):
    monkeypatch.delenv("STAR_TOKEN", raising=False)
    assert "set STAR_TOKEN" in star("serve", *option, status=1).stderr


def test_a_weak_token_and_a_taken_port_are_explained(star, monkeypatch):
    monkeypatch.setenv("STAR_TOKEN", "hunter2")
    message = star("serve", status=1).stderr
    assert "16 or more" in message and "hunter2" not in message
    monkeypatch.delenv("STAR_TOKEN")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --port" in star("serve", "--port", taken.getsockname()[1], status=1).stderr


def test_another_site_can_neither_read_nor_write(api, collection):
    port = api.address.rsplit(":", 1)[1]
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example@localhost"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]:
        for method, path in [("GET", "export"), ("PUT", "posts"), ("OPTIONS", "posts")]:
            reply = api.request(method, f"{api.address}/api/{path}", json={"title": "x"}, headers=headers)
            assert reply.status_code == 403, headers
            assert "Access-Control-Allow-Origin" not in reply.headers
    assert list(collection.posts()) == []
    own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}", "Sec-Fetch-Site": "same-origin"}
    assert api.put(f"{api.address}/api/posts", json={"title": "x"}, headers=own).ok
    assert api.get(api.address, headers={"Sec-Fetch-Site": "cross-site"}).ok  # as the bookmarklet opens it


def test_every_operation_but_health_needs_a_token(serve):
    api = serve(token=TOKEN, names=("tags.example",))
    paths = api.get(f"{api.address}/openapi.json").json()["paths"]
    for token in ("", "wrong", "YW5u.wrong", "é", TOKEN[:-1]):
        stranger = api.holding(token)
        for path, operations in paths.items():
            for method in operations:
                status = stranger.request(method, api.address + path).status_code
                assert status == (200 if path == "/api/health" else 401)
    statuses = [api.get(api.address, headers={"Host": host}).status_code for host in ("Tags.example", "other.example")]
    assert statuses == [200, 403]


def test_a_users_token_acts_only_for_that_user(serve, star, collection, capfd):
    operator = serve(token=TOKEN)
    operator.save(user="bob", url="https://example.org/", title="Secret plans", tags=["hidden"])
    token = star("serve", "--issue-token", "änn").stdout.strip()
    ann = operator.holding(token)
    assert ann.call("GET", "session") == {"user": "änn", "operator": False}

    # Bob is the sole user with posts, so he is everyone's default but hers.
    seen = [
        ann.call("POST", "suggest", url="https://example.org/", explain=True),
        ann.call("POST", "suggest/batch", queries=[{"url": "https://example.org/"}], explain=True),
        ann.call("GET", "posts", url="https://example.org/"),
        ann.call("GET", "tags"),
        ann.get(f"{ann.address}/api/export").text,
    ]
    assert "hidden" not in str(seen) and "Secret" not in str(seen)
    ann.call("POST", "suggest/batch", 403, queries=[{}, {"user": "bob"}])
    for method, path in [("POST", "suggest"), ("PUT", "posts"), ("GET", "posts"), ("DELETE", "posts")]:
        ann.call(method, path, 403, user="bob", url="https://example.org/")
    for path in ("tags", "backlog", "export"):
        ann.call("GET", path, 403, user="bob")
    for method, path in [("DELETE", "users"), ("POST", "tokens"), ("DELETE", "tokens")]:
        ann.call(method, path, 403, user="bob")
    assert ann.post(f"{ann.address}/api/import?user=bob", b"x").status_code == 403
    assert ann.post(f"{ann.address}/api/import", b'{"user": "bob", "url": "https://example.org/", "tags": ["x"]}').ok
    assert {post.user: post.tags for post in collection.posts()} == {"bob": ["hidden"], "änn": ["x"]}

    renewed = operator.holding(operator.call("POST", "tokens", user="änn")["token"])
    ann.call("GET", "session", 401)
    assert renewed.call("DELETE", "users", user="änn") == {"forgotten": 1}
    renewed.call("GET", "session", 401)
    bob = operator.holding(bobs := operator.call("POST", "tokens", user="bob")["token"])
    kept = b"".join(file.read_bytes() for file in collection.folder.glob("posts.sqlite*")).decode("latin-1")
    star("serve", "--revoke-token", "bob")
    bob.call("GET", "session", 401)
    assert not any(secret in kept + str(capfd.readouterr()) for secret in (TOKEN, token, bobs))


def test_it_fetches_no_private_address(serve, site):
    answer = serve(fetch="public").call("POST", "suggest", url=site.url)
    assert "could not fetch" in answer["notes"][0] and "page" not in answer
    assert site.paths == []
