"""The API's operations."""

import asyncio
import re
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi import Query as Parameter
from fastapi.responses import StreamingResponse

from star.errors import InputError
from star.exporting import MEDIA_TYPES, export
from star.formats.jsonl import post_to_json
from star.importing import default_owner
from star.posts import Post, Query
from star.server import limits, schemas, tokens
from star.server.engine import Engine, Saving, locator
from star.store.rows import check_storable

router = APIRouter(prefix="/api")

User = Annotated[str, Parameter(max_length=limits.NAME_CHARS, description=schemas.USER_HELP)]
NamedUser = Annotated[str, Parameter(min_length=1, max_length=limits.NAME_CHARS)]
Line = Annotated[str, Parameter(max_length=limits.LINE_CHARS)]


def _json(value: object) -> Response:
    return Response(orjson.dumps(value), media_type="application/json")


def _engine(request: Request) -> Engine:
    engine: Engine = request.app.state.engine
    return engine


def _allowed(request: Request, user: str) -> str:
    """The user that the request is for; empty if the operator names none."""
    own: str | None = request.scope["caller"].user
    if own and user and user != own:
        raise HTTPException(403, f"this token acts only for user {own!r}")
    return own or user


def _owner(request: Request, user: str) -> str:
    if owner := _allowed(request, user) or default_owner(_engine(request).collection, None):
        return owner
    raise InputError("this collection has several users: say which is meant with `user`")


def _named(url: str, resource: str, title: str) -> dict[str, Any]:
    wanted = Query(url=url, resource=resource, title=title)
    if not wanted.key:
        raise InputError("name the post by `url`, `resource` or `title`")
    return locator(wanted)


def _entry(post: Post) -> dict[str, Any]:
    return post_to_json(post) | {"key": post.key, "tags": post.tags, "private": post.private}


@router.post("/suggest", response_model=schemas.Answer, tags=["suggestions"])
async def suggest(body: schemas.SuggestRequest, request: Request) -> Response:
    """Tags for a URL, a title or a text, best first."""
    engine, asked = _engine(request), body.query(_allowed(request, body.user), datetime.now(UTC))
    if asked.title or not asked.key:
        return _json((await engine.suggest(asked, body.wishes())).as_json())
    asked.user = asked.user or engine.collection.sole_user() or ""
    query, title, notes = await engine.described(asked, fetch=body.fetch)
    answer = await engine.suggest(query, body.wishes())
    answer.notes[:0] = notes
    page = {"title": title, "text": "" if asked.text else query.text}
    return _json(answer.as_json() | ({"page": page} if any(page.values()) else {}))


@router.post("/suggest/batch", response_model=schemas.Answers, tags=["suggestions"])
async def suggest_in_batch(body: schemas.BatchRequest, request: Request) -> Response:
    """One answer for each query, in order. No page is fetched."""
    now = datetime.now(UTC)
    queries: list[Query] = [question.query(_allowed(request, question.user), now) for question in body.queries]
    answers = await _engine(request).suggest_many(queries, body.wishes())
    return _json({"answers": [answer.as_json() for answer in answers]})


@router.get("/tags", response_model=schemas.Completions, tags=["suggestions"])
async def complete_a_tag(
    request: Request,
    prefix: Annotated[str, Parameter(max_length=limits.NAME_CHARS)] = "",
    user: User = "",
    limit: Annotated[int, Parameter(ge=1, le=limits.SUGGESTIONS)] = 10,
) -> Response:
    """The user's tags that start with the prefix, then the community's; the most used first."""
    found = _engine(request).collection.complete(prefix, user=_allowed(request, user), limit=limit)
    return _json({"suggestions": found.as_json()["suggestions"]})


@router.put("/posts", response_model=schemas.Post, tags=["posts"])
async def save_a_post(body: schemas.SaveRequest, request: Request) -> Response:
    """Add a post, or replace the user's post on that resource. It is on disk before the reply."""
    post = Post(user=_owner(request, body.user), **body.model_dump(exclude={"user", "private"}))
    check_storable(post)
    return _json(_entry(await _engine(request).save(Saving(post, body.private))))


@router.get("/posts", response_model=schemas.Found, tags=["posts"])
async def find_a_post(
    request: Request, url: Line = "", resource: Line = "", title: Line = "", user: User = ""
) -> Response:
    """The user's post on a resource, or null."""
    post = _engine(request).collection.find(_owner(request, user), **_named(url, resource, title))
    return _json({"post": post and _entry(post)})


@router.delete("/posts", response_model=schemas.Forgotten, tags=["posts"])
async def forget_a_post(
    request: Request, url: Line = "", resource: Line = "", title: Line = "", user: User = ""
) -> Response:
    """Delete the user's post on a resource."""
    owner, named = _owner(request, user), _named(url, resource, title)
    count = await _engine(request).write(lambda store: store.forget(owner, **named, refresh=False))
    return _json({"forgotten": count})


@router.get("/backlog", response_model=schemas.Backlog, tags=["posts"])
async def list_the_backlog(
    request: Request,
    user: User = "",
    offset: Annotated[int, Parameter(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Parameter(ge=1, le=limits.LISTED_POSTS)] = 50,
) -> Response:
    """The user's untagged posts, newest first."""
    posts, total = _engine(request).collection.backlog(_owner(request, user), offset=offset, limit=limit)
    return _json({"posts": list(map(_entry, posts)), "total": total})


@router.post(
    "/import",
    response_model=schemas.Imported,
    tags=["files"],
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
        }
    },
)
async def import_a_file(
    request: Request,
    user: User = "",
    name: Annotated[str, Parameter(max_length=limits.NAME_CHARS, description="The file's name, for messages.")] = "",
) -> Response:
    """Merge the body, in any format that `star index` reads. With a user's token, every post becomes that user's."""
    user = _allowed(request, user)
    with tempfile.TemporaryDirectory(prefix="star-import-") as folder:
        path = Path(folder) / (re.sub(r"[^\w.-]+", "_", name)[-50:].strip(".-") or "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        if not path.stat().st_size:
            raise InputError("the file is empty: send its bytes as the body")
        return _json(await _engine(request).jobs.import_file(path, user=user, only_user=request.scope["caller"].user))


@router.get(
    "/export",
    response_class=Response,
    tags=["files"],
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
async def export_a_file(
    request: Request,
    user: Annotated[User, Parameter(description="Defaults to the token's user; for the operator, to all.")] = "",
    format: Annotated[str, Parameter(json_schema_extra={"enum": [*MEDIA_TYPES]})] = "jsonl",
) -> Response:
    """Posts, private ones too. `X-Left-Out` counts those that HTML cannot hold, having no web address."""
    left_out: list[Post] = []
    pieces = export(
        _engine(request).collection.posts(_allowed(request, user) or None), format, left_out=left_out.append
    )
    spool: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 (a slow reader must not hold the store open)
    await asyncio.to_thread(spool.writelines, pieces)
    headers = {
        "Content-Disposition": f'attachment; filename="star.{format}"',
        "Content-Length": str(spool.tell()),
        "X-Left-Out": str(len(left_out)),
    }
    return StreamingResponse(_read_back(spool), headers=headers, media_type=MEDIA_TYPES[format])


def _read_back(spool: IO[bytes]) -> Iterator[bytes]:
    with spool:
        spool.seek(0)
        while chunk := spool.read(2**18):
            yield chunk


@router.delete("/users", response_model=schemas.Forgotten, tags=["users"])
async def forget_a_user(request: Request, user: NamedUser) -> Response:
    """Delete every post, page and setting of the user, and their token."""
    return _json({"forgotten": await _engine(request).forget_user(_allowed(request, user))})


@router.get("/session", response_model=schemas.Session, tags=["users"])
async def describe_the_caller(request: Request) -> Response:
    """Whom the token stands for."""
    own = request.scope["caller"].user
    return _json({"user": default_owner(_engine(request).collection, own), "operator": own is None})


@router.post("/tokens", response_model=schemas.Token, tags=["users"])
async def issue_a_token(body: schemas.TokenRequest, request: Request) -> Response:
    """A token that acts only for this user, in place of any earlier one. It is shown only now."""
    user = _allowed(request, body.user)
    return _json({"token": await _engine(request).write(lambda store: tokens.issue(store, user))})


@router.delete("/tokens", response_model=schemas.Revoked, tags=["users"])
async def revoke_a_token(request: Request, user: NamedUser) -> Response:
    """End the user's token."""
    user = _allowed(request, user)
    return _json({"revoked": await _engine(request).write(lambda store: tokens.revoke(store, user))})


@router.get("/health", response_model=schemas.Health, tags=["health"], openapi_extra={"security": []})
async def health(request: Request) -> Response:
    """Whether the server is up and can read its store. Needs no token."""
    _engine(request).collection.sole_user()
    return _json({"status": "ok"})
