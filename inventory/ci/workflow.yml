# Put this in .github/workflows/. It fails when the project's agent files differ from dswr.yml.
name: Agent configuration
on: [push, pull_request]
permissions:
  contents: read
jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install dswr
        run: python -m pip install "git+$DSWR_SOURCE"
        env:
          DSWR_SOURCE: ${{ vars.DSWR_SOURCE }}  # the URL of dswr's repository, then @ and a commit id
      - name: Check for drift
        run: dswr converge dswr.yml --check --diff --exit-code
