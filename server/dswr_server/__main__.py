"""`python -m dswr_server [--delegate]` runs the server, like `dswr serve`."""

import sys

from dswr_server.cli import run_server

if sys.argv[1:] not in ([], ["--delegate"]):
    print("usage: python -m dswr_server [--delegate]", file=sys.stderr)
    sys.exit(2)
sys.exit(run_server(delegate=bool(sys.argv[1:])))
