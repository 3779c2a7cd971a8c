import gzip
import socket
import threading
import tracemalloc

import pytest

from star_crawler import Policy

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
TITLED = OK + b"\r\n<title>Came</title>"


def test_large_pages(site, get):
    assert get(site.serve("/", "<title>Big</title>" + "<p>some words</p>" * 300_000)).title == "Big"
    assert get(site.serve("/", f"<script>{'x' * 5_000_000}</script><title>Late</title>")).title == "Late"


def test_markup_that_is_costly_to_parse(site, get):
    long_meta = f"<meta http-equiv=content-type content='{'&#10;' * 200_000}'>"
    page = get(site.serve("/", f"<title>Odd</title>{long_meta}{'</x>' * 40_000}<p>Past the limit"))
    assert (page.title, page.text) == ("Odd", "")


def test_endless_body(site, get):
    assert get(site.stream("/", TITLED, b"words " * 10_000), total_seconds=600).title == "Came"
    assert site.hung_up.wait(5)


def test_trickling_body_keeps_the_title(site, get):
    assert get(site.stream("/", TITLED, b" ", pause=0.02), total_seconds=0.3).title == "Came"
    chunked = OK + b"Transfer-Encoding: chunked\r\n\r\nfffff\r\n<title>Came</title>"
    assert get(site.stream("/", chunked, b" ", pause=0.02), total_seconds=0.3).title == "Came"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 ", OK + b"X-Slow: ", OK + b"\r\n<title>Half"], ids=range(3))
def test_trickling_without_a_title_times_out(site, failure, start):
    error = failure(site.stream("/", start, b"x", pause=0.02), total_seconds=0.2)
    assert (str(error), error.permanent) == ("site.test took too long to answer", False)


def test_slow_name_lookup_times_out(failure, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: released.wait() and [])
    assert "too long" in str(failure("slow.test", total_seconds=0.1))
    released.set()


def test_redirects_share_one_deadline(site, failure):
    def dawdle(request):
        threading.Event().wait(0.1)
        request.answer(status=302, Location=request.path + "x")

    for length in range(12):
        site.route("/" + "x" * length, dawdle)
    assert "too long" in str(failure(site.url, total_seconds=0.25))


def test_gzip_bomb(site, get):
    bomb = gzip.compress(b"<title>Bomb</title>") + gzip.compress(b" " * 10_000_000) * 100
    urls = [
        site.serve("/once", bomb, Content_Encoding="gzip"),
        site.serve("/twice", gzip.compress(bomb), Content_Encoding="gzip, gzip"),
    ]
    tracemalloc.start()
    try:
        assert [get(url, max_bytes=500_000).title for url in urls] == ["Bomb", "Bomb"]
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_bodies_of_images_and_redirects_are_not_read(site, get, failure):
    # Reading these bodies would take until the deadline.
    image = site.stream("/a.png", b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n", b"x", pause=0.02)
    assert str(failure(image)) == "not a web page or PDF (image/png)"
    site.serve("/b")
    assert get(site.stream("/a", b"HTTP/1.1 302 Found\r\nLocation: /b\r\n\r\n", b"x", pause=0.02)).title


def test_redirects_keep_the_url_asked_for(site, get):
    site.serve("/k%C3%B6ln", "<title>End</title>")
    site.serve("/d/c", """<title>Redirecting</title><META HTTP-EQUIV=Refresh CONTENT="1;URL='../köln'">""")
    site.redirect("/%C3%A4", "d/c")
    url = site.redirect("/a", "/ä".encode().decode("latin-1")) + "#part"
    assert (get(url).url, get(url).title) == (url, "End")


def test_redirects_are_bounded(site, failure):
    for number in range(9):
        site.redirect(f"/{number}", f"/{number + 1}")
    assert str(failure(site.url + "/0", max_redirects=3)) == "more than 3 redirects"
    assert site.paths == ["/0", "/1", "/2", "/3"]
    assert "loop" in str(failure(site.redirect("/a", site.redirect("/b", "/a"))))
    assert "loop" in str(failure(site.serve("/c", '<meta http-equiv=refresh content="0;url=/c">')))
    assert "only http and https" in str(failure(site.redirect("/d", "file:///nothing")))


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv=refresh content="30">',
        '<meta http-equiv=refresh content="2; url=/">',
        '<meta http-equiv=refresh content="900; url=/logout">',
        '<noscript><meta http-equiv=refresh content="0; url=/nojs"></noscript>',
    ],
)
def test_refreshes_that_are_no_redirects(site, get, head):
    assert get(site.serve("/", f"<head>{head}<title>News</title></head><p>{'word ' * 99}")).title == "News"
    assert site.paths == ["/"]


def test_a_cookie_comes_back_within_one_fetch_only(site, get):
    def gate(request):
        if request.headers["Cookie"] == "seen=1":
            request.answer("<title>Paper</title>")
        else:
            request.answer(status=302, Location="/", Set_Cookie="seen=1")

    url = site.route("/", gate)
    assert get(url).title == get(url).title == "Paper"
    assert len(site.seen) == 4


@pytest.mark.parametrize(("status", "permanent"), [(403, 1), (404, 1), (302, 1), (429, 0), (500, 0), (503, 0)])
def test_statuses(site, failure, status, permanent):
    error = failure(site.serve("/", status=status, Retry_After="soon"))
    assert str(error).startswith(f"site.test answered {status}")
    assert error.permanent == permanent


def test_broken_answers(site, failure):
    assert not failure(site.route("/", lambda request: request.wfile.write(b"\x1b nonsense\r\n"))).permanent
    assert "damaged" in str(failure(site.serve("/", Content_Encoding="gzip")))
    assert "no title or text" in str(failure(site.serve("/", "")))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error = failure(f"http://127.0.0.1:{closed.getsockname()[1]}/")
    assert "refused" in str(error)
    assert not error.permanent


def test_limits_are_validated():
    with pytest.raises(ValueError, match="workers"):
        Policy(workers=0)
