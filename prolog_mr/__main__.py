import sys

from prolog_mr.cli import main

sys.exit(main())
