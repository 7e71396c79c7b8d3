"""The sandbox that `yeke demo`, the tests and the benchmarks share: a real cluster and a real Gitea, on loopback."""
