"""`python -m cloudfis`."""

from cloudfis.cli import main

main()
