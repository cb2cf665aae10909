"""Times the gateway beside its peers, on one Memos, in one run."""
