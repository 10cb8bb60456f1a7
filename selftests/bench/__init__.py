"""The benchmark: ebfuzz beside AFL++ and libFuzzer on public bugs. README.md describes it."""
