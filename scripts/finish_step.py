#!/usr/bin/env python3
from task_shepherd.cli import finish_step

finish_step()
