"""From `shepherd.yaml` to a plan's document, with everything that is wrong with it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from task_shepherd.errors import BadInput
from task_shepherd.plan.graph import graph_problems
from task_shepherd.plan.model import PLAN_FILE, Document, LoadedPlan, is_url, plan_from
from task_shepherd.plan.normalise import normalised
from task_shepherd.plan.problems import Problem, Remark, Route, excerpt, listed
from task_shepherd.plan.schema import bundled_schema, schema_problems, typed
from task_shepherd.plan.yaml_io import YamlNode, parse_yaml
from task_shepherd.system.files import read_text

MAX_PLAN_BYTES = 5 * 2**20
_MOST_PROBLEMS = 1000


class Validated(NamedTuple):
    """With errors, the document holds only the parts that are sound."""

    document: Document
    problems: list[Problem]
    files: dict[str, str]
    # Where each segment of the document stands in the data.
    routes: dict[str, Route]


def validated(data: object, plan_dir: Path | None) -> Validated:
    """Without a plan directory, the files that the plan names are not looked for."""
    schema = bundled_schema("shepherd") or {}
    data = typed(data, schema)
    problems = list(islice(schema_problems(data, schema), _MOST_PROBLEMS))
    newer = [problem for problem in problems if problem.route == ("version",)]
    if newer or not isinstance(data, dict) or len(problems) == _MOST_PROBLEMS:
        return Validated({"segments": []}, newer or problems, {}, {})
    return _Validation(plan_dir, problems).of(data)


class _Validation:
    def __init__(self, plan_dir: Path | None, problems: list[Problem]) -> None:
        self._dir, self._problems = plan_dir, problems
        self._faulty = {p.route[: 3 if p.route[0] == "segments" else 1] for p in problems}
        self._files: dict[str, str] = {}
        self._routes: dict[str, Route] = {}
        self._bytes_left = MAX_PLAN_BYTES

    def of(self, data: Document) -> Validated:
        plan = self._sound(data, ())
        plan["segments"] = list(self._segments(plan.get("segments", [])))
        if self._dir and "workdir" in plan and not (self._dir / plan["workdir"]).is_dir():
            self._add(("workdir",), _no_such("directory", plan["workdir"]))
        if {"base", "after"} <= plan.get("worktree", {}).keys():
            self._add(("worktree", "base"), "`base` does not go with `after`. Remove one.")
        document = normalised(plan)
        self._problems += [*self._graph_problems(document), *self._foreach_problems(document)]
        return Validated(document, self._problems, self._files, self._routes)

    def _graph_problems(self, document: Document) -> list[Problem]:
        """A warning could be about a part that was left out as unsound, so errors come first."""
        return [
            Problem((*self._routes[found.segment], found.key), found.message, found.warning)
            for found in graph_problems(plan_from(document))
            if not (found.warning and self._problems)
        ]

    def _foreach_problems(self, document: Document) -> Iterator[Problem]:
        keys, unsound = {"foreach", "batch", "skip_passing"}, {at[:2] for at in self._faulty}
        if entries := [each for each in document["segments"] if keys & each.keys()]:
            from task_shepherd.plan.foreach import foreach_problems

            plan = plan_from(document)
            for entry in entries:
                if (route := self._routes[entry["id"]]) not in unsound:
                    yield from foreach_problems(plan, entry, route)

    def _sound(self, entry: Document, route: Route) -> Document:
        return {key: value for key, value in entry.items() if (*route, key) not in self._faulty}

    def _segments(self, entries: list[object]) -> Iterator[Document]:
        for index, entry in enumerate(entries):
            route = ("segments", index)
            if not isinstance(entry, dict):
                continue
            segment = self._sound(entry, route)
            self._need_instructions(entry, route)
            self._inline_instructions(segment, route)
            self._find_references(segment, route)
            if (*route, "kind") not in self._faulty:
                self._type_options(segment, route)
            if "id" in segment and self._is_first(segment["id"], route):
                yield segment

    def _is_first(self, name: str, route: Route) -> bool:
        first = self._routes.setdefault(name, route)
        if first != route:
            message = f"duplicate id {excerpt(name)}. Give each segment its own."
            self._problems.append(Problem((*route, "id"), message, also=(*first, "id")))
        return first == route

    def _need_instructions(self, entry: Document, route: Route) -> None:
        given = {"instructions", "instructions_file"} & set(entry)
        if len(given) == 2:
            self._add((*route, "instructions_file"), "give `instructions` or this, not both.")
        elif not given and entry.get("kind", "work") == "work":
            self._add(route, "`instructions` is missing. Add it, or `instructions_file`.")

    def _inline_instructions(self, segment: Document, route: Route) -> None:
        if (name := segment.pop("instructions_file", None)) is None:
            return
        try:
            segment["instructions"] = self._instructions_in(name)
        except BadInput as error:
            self._add((*route, "instructions_file"), str(error))

    def _instructions_in(self, name: str) -> str:
        if self._dir is None:
            raise BadInput("`instructions_file` needs a plan directory. Use `instructions`.")
        if not (self._dir / name).is_file():
            raise BadInput(_no_such("file", name))
        if self._bytes_left < 0:
            return ""
        if name not in self._files:
            self._files[name] = read_text(self._dir / name, MAX_PLAN_BYTES)
        self._bytes_left -= len(self._files[name].encode())
        if self._bytes_left < 0:
            raise BadInput("the instruction files pass the limit of 5 MB here. Shorten them.")
        if not self._files[name].strip():
            raise BadInput(f"{excerpt(name)} is empty. Write the instructions in it.")
        return self._files[name]

    def _find_references(self, segment: Document, route: Route) -> None:
        for index, name in enumerate(segment.get("references", ())):
            if self._dir and not is_url(name) and not (self._dir / name).exists():
                self._add((*route, "references", index), _no_such("file", name))

    def _type_options(self, segment: Document, route: Route) -> None:
        kind = segment.get("kind", "work")
        schema = bundled_schema(f"options/{kind}")
        if schema is None and segment.get("options"):
            self._add((*route, "options"), f"a `{kind}` segment takes no `options`. Remove them.")
        elif schema is not None:
            segment["options"] = typed(segment.get("options", {}), schema)
            self._problems += schema_problems(segment["options"], schema, (*route, "options"))

    def _add(self, route: Route, message: str) -> None:
        self._problems.append(Problem(route, message))


def _no_such(what: str, name: str) -> str:
    return (
        f"no {what} {excerpt(name)}. Create it, or mend the path: it starts at the plan directory."
    )


class Reading(NamedTuple):
    """A plan file, as far as it could be read."""

    file: str
    text: str
    root: YamlNode
    plan: Validated
    remarks: list[Remark]

    @property
    def errors(self) -> list[Remark]:
        return [remark for remark in self.remarks if not remark.warning]


def load_plan(plan_dir: Path) -> LoadedPlan:
    """Raises BadInput with every error, each as `file:line: what`."""
    reading = read_plan(plan_dir)
    if reading.errors:
        raise BadInput(listed(reading.errors))
    return LoadedPlan(reading.plan.document, {**reading.plan.files, PLAN_FILE: reading.text})


def read_plan(plan_dir: Path) -> Reading:
    path = plan_dir / PLAN_FILE
    return read_plan_text(read_text(path, MAX_PLAN_BYTES), str(path), plan_dir)


def read_plan_text(text: str, file: str, plan_dir: Path | None) -> Reading:
    root, remarks = parse_yaml(text, file)
    if root is not None and root.value is None:
        root, remarks = None, [Remark(file, 1, "the plan is empty. Add `segments`.")]
    if root is None:
        return Reading(
            file, text, YamlNode(None, 1), Validated({"segments": []}, [], {}, {}), remarks
        )
    plan = validated(root.data(), plan_dir)
    remarks += [placed(problem, root, file) for problem in plan.problems]
    return Reading(file, text, root, plan, sorted(dict.fromkeys(remarks), key=lambda r: r.line))


def placed(problem: Problem, root: YamlNode, file: str) -> Remark:
    also = f" The other is on line {root.nearest(problem.also).line}." if problem.also else ""
    return Remark(file, root.nearest(problem.route).line, problem.message + also, problem.warning)
