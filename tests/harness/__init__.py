"""What the tests, the fuzzer's driver and the benchmark share."""
