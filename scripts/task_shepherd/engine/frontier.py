"""Which unfinished segments have nothing unfinished before them, kept up to date as they end."""

from task_shepherd.plan.model import Plan


class Frontier:
    """A change costs only as much as it moves the frontier, however long the plan is.

    A segment is cleared when it and everything before it is finished.
    """

    def __init__(self, plan: Plan) -> None:
        self._places = {each: place for place, each in enumerate(plan.segments)}
        self._needed_by: dict[str, list[str]] = {}
        self._uncleared_needs = dict.fromkeys(plan.segments, 0)
        for segment in plan.segments.values():
            for need in segment.needs:
                if need in self._places:
                    self._needed_by.setdefault(need, []).append(segment.id)
                    self._uncleared_needs[segment.id] += 1
        self._finished: set[str] = set()
        self._cleared: set[str] = set()
        self._open = {each for each, count in self._uncleared_needs.items() if not count}

    def segments(self) -> list[str]:
        """In file order."""
        return sorted(self._open, key=self._places.__getitem__)

    def update(self, segment_id: str, *, finished: bool) -> None:
        if segment_id not in self._places or finished == (segment_id in self._finished):
            return
        self._finished ^= {segment_id}
        affected = [segment_id]
        while affected:
            each = affected.pop()
            reached, done = not self._uncleared_needs[each], each in self._finished
            if reached and not done:
                self._open.add(each)
            else:
                self._open.discard(each)
            if (cleared := reached and done) != (each in self._cleared):
                self._cleared ^= {each}
                for dependent in self._needed_by.get(each, ()):
                    self._uncleared_needs[dependent] += -1 if cleared else 1
                    affected.append(dependent)
