# The suite of tests/native, with each runner's own compiler: gcc, and MSVC through Visual Studio.
name: ctest

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ctest:
    name: ${{ matrix.compiler }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
          - {compiler: gcc, os: ubuntu-24.04}
          - {compiler: MSVC, os: windows-2022}
    steps:
      - uses: actions/checkout@v4
      - run: cmake -S . -B build -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
      - run: cmake --build build --config Release --parallel 2
      - run: ctest --test-dir build -C Release --output-on-failure --no-tests=error
