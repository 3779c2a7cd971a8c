"""Users' tokens. The collection keeps only a digest, among the user's settings, so it goes when the user does."""

import hashlib
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode

from star.collection import Collection
from star.errors import InputError

_SETTING = "server.token"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def is_same(token: str, other: str) -> bool:
    return secrets.compare_digest(_digest(token), _digest(other))


def issue(collection: Collection, user: str) -> str:
    """A new token for the user, which replaces any earlier one."""
    if not user.strip():
        raise InputError("name the user who is to get a token")
    token = f"{urlsafe_b64encode(user.encode()).decode().rstrip('=')}.{secrets.token_urlsafe(32)}"
    collection.save_setting(_SETTING, _digest(token), user)
    return token


def revoke(collection: Collection, user: str) -> bool:
    """Whether the user had a token."""
    if had := collection.setting(_SETTING, user) is not None:
        collection.save_setting(_SETTING, None, user)
    return had


def owner(collection: Collection, token: str) -> str | None:
    try:
        user = urlsafe_b64decode(token.partition(".")[0] + "==").decode()
    except ValueError:
        return None
    stored = collection.setting(_SETTING, user)
    return user if user and stored and secrets.compare_digest(stored, _digest(token)) else None
