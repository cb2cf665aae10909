"""Keeping what goes into Redis secret and unaltered."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import metrics

_NONCE = 12


def seal(secret: bytes, value: bytes, context: bytes) -> bytes:
    """The value, encrypted. It opens only with the same secret and in the same context."""
    nonce = os.urandom(_NONCE)
    return nonce + AESGCM(secret).encrypt(nonce, value, context)


def unseal(secret: bytes, sealed: bytes, context: bytes) -> bytes | None:
    try:
        return AESGCM(secret).decrypt(sealed[:_NONCE], sealed[_NONCE:], context)
    except (InvalidTag, ValueError):
        metrics.BROKEN_SEALS.inc()
        return None


def key_for(kind: str, name: str) -> bytes:
    """A Redis key that does not spell the name. The number is the version of the data's layout."""
    return f"memos-gateway:1:{kind}:{hashlib.blake2b(name.encode(), digest_size=16).hexdigest()}".encode()
