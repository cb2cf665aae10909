"""What the tests and the benchmark start and talk to. Everything listens on loopback."""
