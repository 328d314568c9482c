#!/usr/bin/env python3
from task_shepherd.cli import list_plans

list_plans()
