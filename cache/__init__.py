"""A read-through cache whose entries belong to an owner and are outdated together."""

from cache.flights import Flights
from cache.memory import MemoryStore
from cache.read_through import Cache, Filled
from cache.store import Store

__all__ = ["Cache", "Filled", "Flights", "MemoryStore", "Store"]
