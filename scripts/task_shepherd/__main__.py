from task_shepherd.cli import main

main()
