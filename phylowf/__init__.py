"""Test an alignment against the assumptions of phylogenetic models, then drop them."""

import time

__version__ = "0.1.0.dev0"

IMPORTED_AT = time.time()  # a source file that is newer may not be what this process runs

LEVEL = 0.05  # of every test
SMALL_EFFECT = 0.03  # compositions closer than this are said to differ little
