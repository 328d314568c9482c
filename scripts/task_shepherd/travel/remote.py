"""A plan's one ref on a remote: reading it, and moving it by compare-and-swap.

Its commit holds `plan.json`, `journal.jsonl` and `files/`. Its parents are the commit before it and
the plan's own commits, so whoever has the ref has the whole plan.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Final, NamedTuple

from task_shepherd.errors import BadInput, NotNow, ShepherdError
from task_shepherd.plan.directory import JOURNAL_FILE
from task_shepherd.system.files import file_name, read_if_there, replace_file
from task_shepherd.system.git import exchange, holders, refs, remotes
from task_shepherd.system.git.checkouts import Checkout, checkout_around
from task_shepherd.system.git.errors import GitFailed
from task_shepherd.system.locks import locked
from task_shepherd.text import one_line
from task_shepherd.travel import manifest as manifests
from task_shepherd.travel.manifest import Manifest

OWN_REFS: Final = "refs/shepherd/plans/"
# For hosts that take only branches. It cannot lie under `shepherd/`, where plans' branches are.
BRANCH_REFS: Final = "refs/heads/shepherd-plans/"
MANIFEST_FILE: Final = "plan.json"
FILES: Final = "files/"
_FORMS: Final = {"refs": OWN_REFS, "branches": BRANCH_REFS}
_LOCK_SECONDS = 600
_REFUSED_BY_HOST = re.compile(r"\[remote rejected\]|\b403\b")

# A mode and a blob, by path.
Entries = Mapping[str, tuple[str, str]]


class Overtaken(NotNow):
    """Another machine moved the plan's ref first. Nothing was changed."""


class Pushed(NamedTuple):
    """A plan as a remote holds it."""

    ref: str
    commit: str
    manifest: Manifest


class Remote:
    def __init__(self, checkout: Checkout, name: str = "") -> None:
        known = remotes.names(checkout.root)
        self.checkout, self.root = checkout, checkout.root
        self.name = name or remotes.usual(known)
        if not known:
            raise BadInput(f"{self.root} has no git remote. Add one with `git remote add`.")
        # A journal is sent there, so the first of several is no safe guess.
        if self.name not in known or not (name or self.name == "origin" or len(known) == 1):
            raise BadInput(
                f"There is no remote {name or 'origin'}. Name one with --remote: "
                f"{', '.join(known)}."
            )
        self._mirror = f"refs/task-shepherd/pushed/{file_name(self.name)}/"

    @classmethod
    def around(cls, folder: Path, name: str = "") -> "Remote":
        if checkout := checkout_around(folder):
            return cls(checkout, name)
        raise BadInput(f"{folder} is in no git repository, and plans travel through its remote.")

    @property
    def machine(self) -> str:
        """An id of this clone. It is random, since CI machines share their names and paths."""
        file = self.checkout.common_dir / "task-shepherd" / "machine"
        if not read_if_there(file):
            with self._lock("machine"):
                if not read_if_there(file):
                    replace_file(file, os.urandom(8).hex().encode())
        return file.read_text("ascii")

    @property
    def user(self) -> str:
        return f"{exchange.committer(self.root)} on {os.uname().nodename}"

    def turn(self, plan: str) -> AbstractContextManager[object]:
        """Held for a whole push, pull or claim, so that those of one clone take turns."""
        return self._lock(f"plan-{file_name(plan)}")

    def read(self, plan: str) -> Pushed | None:
        """The plan as it is there now."""
        slug = file_name(plan)
        there = exchange.advertised(self.root, self.name, *(p + slug for p in _FORMS.values()))
        forms = [form for form, prefix in _FORMS.items() if prefix + slug in there]
        if not forms:
            self._forget(slug)
            return None
        if len(forms) > 1:
            raise NotNow(self._twice(slug))
        ref, own = _FORMS[forms[0]] + slug, f"{self._mirror}{forms[0]}/{slug}"
        if (commit := refs.commit_named(self.root, own)) != there[ref]:
            with self._lock("fetch"):
                exchange.fetch_refs(self.root, self.name, [f"+{ref}:{own}"])
                commit = refs.resolve(self.root, own)
        (data,) = exchange.read_blobs(self.root, [f"{commit}:{MANIFEST_FILE}"])
        return self._pushed(ref, commit, data)

    def last_seen(self, plan: str) -> Pushed | None:
        """The plan as this clone last read or wrote it there. It needs no network."""
        slug = file_name(plan)
        for form, prefix in _FORMS.items():
            if commit := refs.commit_named(self.root, f"{self._mirror}{form}/{slug}"):
                (data,) = exchange.read_blobs(self.root, [f"{commit}:{MANIFEST_FILE}"])
                return self._pushed(prefix + slug, commit, data)
        return None

    def read_all(self) -> tuple[list[Pushed], dict[str, str]]:
        """Every plan that is there, with one fetch. Also why a ref cannot be read, by ref."""
        with self._lock("fetch"):
            specs = [f"+{prefix}*:{self._mirror}{form}/*" for form, prefix in _FORMS.items()]
            exchange.fetch_refs(self.root, self.name, specs)
            found = exchange.local_refs(self.root, self._mirror)
        blobs = exchange.read_blobs(self.root, [f"{c}:{MANIFEST_FILE}" for c in found.values()])
        plans, faults = [], {}
        for (name, commit), data in zip(found.items(), blobs, strict=True):
            form, _, slug = name.partition("/")
            try:
                if all(f"{each}/{slug}" in found for each in _FORMS):
                    raise NotNow(self._twice(slug))
                plans.append(self._pushed(_FORMS[form] + slug, commit, data))
            except ShepherdError as error:
                faults[_FORMS[form] + slug] = str(error)
        return plans, faults

    def journal(self, pushed: Pushed) -> bytes:
        return exchange.read_blobs(self.root, [f"{pushed.commit}:{JOURNAL_FILE}"])[0] or b""

    def entries(self, pushed: Pushed) -> Entries:
        return exchange.files_of(self.root, pushed.commit)

    def write(
        self,
        before: Pushed | None,
        manifest: Manifest,
        entries: Entries,
        commits: Sequence[str] = (),
        branch: Mapping[str, tuple[str, str]] | None = None,
        hooks_in: Path | None = None,
    ) -> Pushed:
        """Replace `before`, and move `branch` with it, or raise `Overtaken`. It is read back.

        With `hooks_in`, git pushes from that folder and runs the user's pre-push hook.
        """
        name, slug = manifest["name"], file_name(manifest["name"])
        blob = exchange.store_blob(self.root, json.dumps(manifest, indent=1).encode() + b"\n")
        # git lets a push of the commit that a ref already has pass, whatever its lease says.
        message = f"Plan {one_line(name)} [skip ci]\n\n{os.urandom(16).hex()}\n"
        parents = [*([before.commit] if before else []), *commits]
        files = {**entries, MANIFEST_FILE: ("100644", blob)}
        commit = exchange.commit_files(self.root, files, parents, message)
        old = before.commit if before else ""
        for ref in [before.ref] if before else [prefix + slug for prefix in _FORMS.values()]:
            try:
                moves = {**(branch or {}), ref: (old, commit)}
                exchange.swap_refs(hooks_in or self.root, self.name, moves, hooks=bool(hooks_in))
                break
            except GitFailed as failure:
                now = self.read(name)
                if now and refs.is_ancestor(self.root, commit, now.commit):
                    break
                # The winner of a race may still hold the ref's lock, and not have moved it yet.
                raced = re.search(r"cannot lock ref|\(stale info\)|failed to lock", failure.output)
                if raced or (now.commit if now else "") != old:
                    raise Overtaken(
                        f"Another machine is updating {name} on {self.name}. Nothing was "
                        f"changed. Repeat the command.\n{failure.output}"
                    ) from None
                if before or ref.startswith(BRANCH_REFS):
                    raise self._refused(name, failure) from None
                if not _REFUSED_BY_HOST.search(failure.output):
                    raise self._refused(name, failure) from None
        return self._read_back(Pushed(ref, commit, manifest), branch or {})

    def _read_back(self, sent: Pushed, branch: Mapping[str, tuple[str, str]]) -> Pushed:
        there = exchange.advertised(self.root, self.name, sent.ref, *branch)
        if there.get(sent.ref) == sent.commit:
            if all(there.get(ref) == new for ref, (_, new) in branch.items()):
                form = "refs" if sent.ref.startswith(OWN_REFS) else "branches"
                own = f"{self._mirror}{form}/{sent.ref.rpartition('/')[2]}"
                with self._lock("fetch"):
                    refs.update_ref(self.root, own, sent.commit)
                return sent
        elif (now := self.read(sent.manifest["name"])) and refs.is_ancestor(
            self.root, sent.commit, now.commit
        ):
            return sent
        raise NotNow(
            f"{self.name} accepted the push, but does not show it when asked. The plan is whole "
            "here. If the remote is read through a mirror that lags, repeat the command later."
        )

    def _forget(self, slug: str) -> None:
        """So that `last_seen` does not tell of a plan that has been removed."""
        for own in (f"{self._mirror}{form}/{slug}" for form in _FORMS):
            if refs.commit_named(self.root, own):
                with self._lock("fetch"):
                    if commit := refs.commit_named(self.root, own):
                        holders.delete_refs(self.root, {own: commit})

    def _pushed(self, ref: str, commit: str, data: bytes | None) -> Pushed:
        manifest = manifests.parse(data, f"{ref} on {self.name}")
        if not ref.endswith(f"/{file_name(manifest['name'])}"):
            raise BadInput(f"{ref} on {self.name} holds a plan of another name.")
        return Pushed(ref, commit, manifest)

    def _refused(self, plan: str, failure: GitFailed) -> ShepherdError:
        return ShepherdError(f"{plan} could not be written to {self.name}:\n{failure.output}")

    def _twice(self, slug: str) -> str:
        return (
            f"{self.name} has both {OWN_REFS}{slug} and {BRANCH_REFS}{slug}. Delete the one "
            f"that is not wanted, with `git push {self.name} --delete REF`."
        )

    def _lock(self, name: str) -> AbstractContextManager[object]:
        file = self.checkout.common_dir / "task-shepherd" / "travel" / f"{name}.lock"
        return locked(file, _LOCK_SECONDS, "Another push or pull is under way. Repeat this one.")
