from dswr.cli import main

raise SystemExit(main())
