"""A read-through cache whose entries belong to an owner and are outdated together.

The Redis parts are imported from their own modules by those who need them, as they are slow to load.
"""

from cache.flights import Flights
from cache.memory import MemoryStore
from cache.read_through import Cache, Filled
from cache.store import EVERYTHING, Slot, Store, StoreDownError

__all__ = ["EVERYTHING", "Cache", "Filled", "Flights", "MemoryStore", "Slot", "Store", "StoreDownError"]
