# Put this in .github/workflows/. It expects ebfuzz's source in tools/ebfuzz, as a submodule or a copy.
name: fuzz
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  fuzz:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: true
      - uses: ./tools/ebfuzz
        with:
          program: parser
          build: make parser
      - uses: github/codeql-action/upload-sarif@v3
        if: always() && hashFiles('out/findings.sarif') != ''
        with:
          sarif_file: out/findings.sarif
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: ebfuzz
          path: out/report.html
