"""`python -m miml_core` is the `miml` command."""

import sys

from miml_core.cli import main

sys.exit(main())
