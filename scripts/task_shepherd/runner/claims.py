"""Which ticket is meant, and who may take it."""

from task_shepherd.engine import questions
from task_shepherd.engine.due import Step
from task_shepherd.engine.events import TicketClaimed
from task_shepherd.engine.records import Ticket
from task_shepherd.engine.state import State
from task_shepherd.errors import BadInput, NotNow
from task_shepherd.plan.model import REVIEWER
from task_shepherd.runner.store import Store


def open_ticket(state: State, reference: str) -> Ticket:
    """The open ticket with this id, or of the step with this id."""
    for ticket in state.tickets:
        if reference in (ticket.id, ticket.step.id):
            return ticket
    now = ", ".join(ticket.id for ticket in state.tickets)
    hint = f"Open now: {now}." if now else "Run `next` to see what is due."
    closed = {attempt.ticket.id: attempt.outcome for attempt in state.attempts}
    if reference in closed:
        raise NotNow(f"{reference} is already recorded as {closed[reference]}. {hint}")
    raise NotNow(f"{reference} is not open: it is closed, or `next` has not begun it. {hint}")


def refuse_insider(state: State, step: Step, agent: str, then: str = "") -> None:
    """Refuse as a reviewer an agent that has written or reviewed anything in this plan."""
    if not agent or step.role != REVIEWER or questions.is_answer(step):
        return
    for attempt in state.attempts:
        earlier = attempt.ticket
        if earlier.agent == agent and earlier.step.id != step.id:
            then = then or "Start a new agent."
            raise NotNow(f"The agent {agent} took {earlier.id}, so it cannot review. {then}")


def claim(store: Store, reference: str, agent: str) -> Ticket:
    """Record the host's id of the agent that takes or took a ticket."""
    with store.transaction() as transaction:
        state = transaction.state
        tickets = [
            each for progress in state.progress.values() for each in progress.all_tickets().values()
        ]
        meant = [each for each in tickets if reference in (each.id, each.step.id)]
        if not meant:
            raise BadInput(f"{store.plan.name} has had no ticket {reference}.")
        ticket = meant[-1]
        too_late = (
            f"{ticket.id} is recorded already, so tell the user that it was not independent. "
            f"Once {ticket.segment} has ended, they can `reopen` it."
        )
        refuse_insider(state, ticket.step, agent, "" if ticket in state.tickets else too_late)
        transaction.record(claimed(ticket, agent))
    return ticket


def claimed(ticket: Ticket, agent: str, session: str = "") -> TicketClaimed:
    return {
        "type": "ticket_claimed",
        "segment": ticket.segment,
        "ticket": ticket.id,
        "agent": agent,
        "session": session,
    }
