# Copy to .github/workflows/. Set the repository variable CASEJUDGE_GIT to casejudge's git URL.
name: judge in shards
on: [push, pull_request]
permissions:
  contents: read
env:
  CASEJUDGE_GIT: ${{ vars.CASEJUDGE_GIT }}
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$CASEJUDGE_GIT" casejudge
      # The merge decides whether a failing case matters, so exit code 1 passes here.
      - run: >-
          casejudge run cases --solution solution.cpp --baseline baseline.json
          --shard ${{ matrix.shard }}/4 --report-dir shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$CASEJUDGE_GIT" casejudge
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: casejudge merge shards/* --baseline baseline.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: reports/latest
