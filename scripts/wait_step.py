#!/usr/bin/env python3
from task_shepherd.cli import wait_step

wait_step()
