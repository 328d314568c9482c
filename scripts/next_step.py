#!/usr/bin/env python3
from task_shepherd.cli import next_step

next_step()
