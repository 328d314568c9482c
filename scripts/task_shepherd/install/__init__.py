"""Setting Task Shepherd up for the agent hosts (`init`), and checking that set-up (`doctor`)."""
