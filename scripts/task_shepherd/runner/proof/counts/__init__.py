"""Counting tests from what a check printed, or from the JUnit report that it wrote."""
