# Copy to .github/workflows/. Set the repository variable CASEJUDGE_GIT to casejudge's git URL.
name: judge
on: [push, pull_request]
permissions:
  contents: read
jobs:
  judge:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$CASEJUDGE_GIT" casejudge
        env:
          CASEJUDGE_GIT: ${{ vars.CASEJUDGE_GIT }}
      - run: casejudge run cases --solution solution.cpp --baseline baseline.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: reports/latest
