import pytest

from star.errors import InputError


@pytest.fixture
def page(write, load):
    def read(*entries, head="", **options):
        return load(write("x", f"{head}<DL><p>\n" + "\n".join(entries) + "\n</DL><p>"), **options)

    return read


def link(tags="", url="https://a.example/", title="T", more=""):
    return f'<DT><A HREF="{url}" {more} TAGS="{tags}">{title}</A>'


@pytest.mark.parametrize(
    ("written", "head", "first"),
    [
        (["machine learning,stats"], "", ["machine learning", "stats"]),
        (["Board Games"], "", ["Board Games"]),
        (["Old Board Games", "Very Old Maps"], "<H1>Bookmarks Menu</H1>", ["Old Board Games"]),
        (["a b", "c d e", "f g h", "i,j"], "", ["a", "b"]),
        (["rust async", "rust"], "", ["rust", "async"]),
        (["new york city", "new york city", "new york city,maps"], "", ["new york city"]),
        (["机器学习,Köln,c++,c#,.net,c,net"], "", ["机器学习", "Köln", "c++", "c#", ".net", "c", "net"]),
        (["a,linkding:bookmarks.archived"], "", ["a"]),
    ],
)
def test_the_separator_is_chosen_for_the_whole_file(written, head, first, page):
    assert page(*map(link, written), head=head).posts[0].tags == first


def test_a_guess_about_spaces_is_told_and_can_be_overridden(page):
    assert "--tag-separator space" in page(link("a b")).problems[0].reason
    assert "--tag-separator comma" in page(link("a b c")).problems[0].reason
    assert page(link("a b"), tag_separator="space").posts[0].tags == ["a", "b"]
    assert page(link("a b c"), tag_separator="comma").posts[0].tags == ["a b c"]


@pytest.mark.parametrize("stray", ["<script>", "<!--", "<textarea>", "<style>", "<plaintext>", '<a href="x', "<h3>"])
def test_stray_markup_costs_no_bookmark(stray, page):
    result = page(link(title=f"On {stray}"), f"<DD>Use {stray} here", link("b", "https://b.example/"), "<DD>-->")
    assert [(post.title, post.text) for post in result.posts] == [(f"On {stray}", f"Use {stray} here"), ("T", "-->")]


def test_entities(page):
    url = "https://a.example/?a=1&copy=2&reg_id=3&amp;b"
    (post,) = page(link("r&amp;d", url, "It&#39;s &lt;b&gt; &amp;amp;")).posts
    assert (post.url, post.title, post.tags) == ("https://a.example/?a=1&copy=2&reg_id=3&b", "It's <b> &amp;", ["r&d"])


def test_a_note_loses_formatting_and_its_links_are_no_bookmarks(page):
    note = '<DD>See <a href="https://b.example/">this</a><br>too[linkding-notes]Mine[/linkding-notes]'
    assert [post.text for post in page(link(), note).posts] == ["See this\ntoo\nMine"]


def test_only_a_mark_makes_an_entry_public(page):
    entries = [link(more=more) for more in ("", 'PRIVATE="0"', "private=1", 'PRIVATE="perhaps"')]
    assert [post.private for post in page(*entries).posts] == [True, False, True, True]
    assert [post.private for post in page(*entries, public=True).posts] == [False, False, True, True]
    assert page(link(".mine", more='PRIVATE="0"'), head="<TITLE>Pinboard Bookmarks</TITLE>").posts[0].private


def test_folders_become_tags_on_request(page):
    entries = [
        '<DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Leiste</H3><DL><p><DT><H3>R&amp;D</H3><DD>About<DL><p>',
        link("a"),
        "</DL><p>",
        link(),
        "</DL><p>",
    ]
    assert [post.tags for post in page(*entries).posts] == [["a"], []]
    assert [post.tags for post in page(*entries, folders_as_tags=True).posts] == [["a", "R&D"], []]


def test_bad_entries_are_located(page):
    result = page('<DT><A HREF="https://a.example/>Cut</A>', "<DT><A NAME=x>None</A>", link(url="place:x"), link())
    assert [problem.place for problem in result.problems] == ["x:2", "x:3", "x:4"]
    assert [entry.place for entry in result.entries] == ["x:5"]


def test_a_long_list_is_not_nesting_but_folders_have_a_limit(page):
    assert len(page(*[link()] * 3000).posts) == 3000
    with pytest.raises(InputError, match="deeper than the limit of 100"):
        page("<DT><H3>F</H3><DL><p>" * 101, link())


def test_a_declared_encoding(write, load):
    text = '<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=gb2312">' + link("机器学习")
    for encoding in ("gbk", "utf-8"):
        assert load(write("x", text.encode(encoding))).posts[0].tags == ["机器学习"]
