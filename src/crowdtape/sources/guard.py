"""Keeps strangers' links from reaching this machine or its network."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, ip_address, ip_network

from crowdtape.sources.source import RefusedError

INTERNET_V6 = ip_network("2000::/3")
HOLD_V4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # Mapped, and NAT64.
SPECIAL = [
    ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")
]


def is_public(address: str) -> bool:
    """Whether an IP address is an ordinary one on the internet, however it is wrapped."""
    ip = ip_address(address)
    if any(ip in network for network in HOLD_V4):
        ip = IPv4Address(ip.packed[-4:])
    ordinary = ip.is_global and not ip.is_multicast and not any(ip in each for each in SPECIAL)
    return ordinary and (ip.version == 4 or ip in INTERNET_V6)


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(place[0]) for *_, place in found]


@dataclass(frozen=True)
class Guard:
    """Chooses the address to connect to, so that no second look-up can give another."""

    resolve: Callable[[str], Awaitable[Sequence[str]]] = system_resolver
    allows: Callable[[str], bool] = is_public

    async def address_of(self, host: str) -> str:
        addresses = await self.resolve(host)
        if not addresses or not all(map(self.allows, addresses)):
            raise RefusedError(f"{host} is not on the public internet.", remedy="It is left alone.")
        return addresses[0]
