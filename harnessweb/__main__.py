from harnessweb.cli import main

main()
