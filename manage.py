#!/usr/bin/env python
from harnessweb.cli import main

if __name__ == "__main__":
    main()
