from watchbill.client import main

main()
