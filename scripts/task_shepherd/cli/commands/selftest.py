import click


@click.command("selftest")
def command() -> None:
    """Play the bundled scikit-learn plan in a temporary folder.

    A scripted stand-in plays the agent and the user, through a retry, a block and an approval.
    The commands and checks are real. Exits 1 if any step turns out otherwise.
    """
    from task_shepherd.selftest.play import play

    play(click.echo)
