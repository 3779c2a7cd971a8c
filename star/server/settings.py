"""How the operator wants the server run."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from star.errors import InputError

TOKEN_VARIABLE = "STAR_TOKEN"
_TOKEN = re.compile(r"[!-~]{16,}")
_HOST_NAME = re.compile(r"[\w.-]+", re.ASCII)


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`token` is the operator's. `names` are host names, besides `host`, by which browsers may reach the server."""

    folder: Path
    host: str = "127.0.0.1"
    names: tuple[str, ...] = ()
    token: str = field(default="", repr=False)
    method: str | None = None
    fetch: Literal["never", "public", "any"] = "public"

    def __post_init__(self) -> None:
        if self.token and not _TOKEN.fullmatch(self.token):
            raise InputError(f"{TOKEN_VARIABLE} must be 16 or more ASCII characters without spaces")
        for name in self.names:
            if not _HOST_NAME.fullmatch(name):
                raise InputError(f"--allow-host takes a bare name such as tags.example.org, not {name!r}")
        if not self.token and (outside := [name for name in (self.host, *self.names) if not is_loopback(name)]):
            raise InputError(
                f"serving at {outside[0]!r} lets other machines in: set {TOKEN_VARIABLE} to a long random secret first"
            )

    def answers_to(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be the origin of a bare address."""
        if is_loopback(host):
            return True
        return bool(self.token) and (address_of(host) is not None or host in map(str.lower, (self.host, *self.names)))
