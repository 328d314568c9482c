"""SIGKILLs in the middle of git's writes. None may wedge a plan, spend an attempt or lose work.

Half fall in reviewed tasks and half in plans under `run --jobs 4`. A `git` on PATH marks the
runner's writing commands, and hooks and filters stop them half-way to ask this script whether to go
on. After each kill the command is repeated. The seed fixes the choices, but not the order in which
parallel segments arrive.
"""

import argparse
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from common import BIN, ENV

REAL_GIT = shutil.which("git")
WRITES = (
    "add|branch|checkout|checkout-index|commit|commit-tree|fetch|merge|push|read-tree|rebase|reset"
    "|update-index|update-ref|worktree|write-tree"
)
# The runner gives a git that runs hooks a process group of its own, which only `both` reaches.
VICTIMS = ("group", "group", "both", "both", "both", "runner", "git")
PATIENCE_SECONDS, COMMAND_SECONDS = 20, 180
KILLS_PER_THREAD = 75
BRANCH = "shepherd/demo"

WRAPPER = f"""#!/bin/sh
verb= skip=
for word do
  shift
  # Where the runner turns hooks off, the stops stay.
  [ "$word" = core.hooksPath=/dev/null ] && word=core.hooksPath=$KILLS_TOOLS/stops
  set -- "$@" "$word"
  if [ -n "$skip" ]; then skip=; elif [ -z "$verb" ]; then
    case $word in -c|-C) skip=1;; -*) ;; *) verb=$word;; esac
  fi
done
case $verb in {WRITES}) export KILLS_GIT="$$ $verb"; echo $verb >> "$KILLS_TOOLS/writes";; esac
# No hook runs in this one, so it is stopped as it starts, between two other writes.
case $* in *"symbolic-ref HEAD "*) KILLS_GIT="$$ $verb" "$KILLS_TOOLS/stop" starting;; esac
exec "{REAL_GIT}" "$@"
"""
STOP = """#!/bin/bash
[ -n "$KILLS_GIT" ] || exit 0
shopt -s extglob
moment=${0##*/}
case $moment in
  reference-transaction) read -r _ _ ref; moment=$1:${ref%%/+([0-9a-f])};;
  stop) moment=$1;;
esac
exec 3<>"/dev/tcp/127.0.0.1/$KILLS_PORT" || exit 0
echo "$KILLS_GIT $moment ${PWD##*/}" >&3
read -r _ <&3
exit 0
"""
STOPPING_HOOKS = ("reference-transaction", "post-index-change", "prepare-commit-msg", "pre-push")
# Each rewrites one word in the text files. Like pre-commit, the hook fails when it has.
REWRITE = (
    'for f in $(grep -l {0} *.txt); do t=$(sed s/{0}/{1}/ $f); echo "$t" > $f.tmp; mv $f.tmp $f'
)
FORMATTER = REWRITE.format("ugly", "pretty") + "; done"
FIXING_HOOK = f"#!/bin/sh\ncode=0\n{REWRITE.format('pretty', 'tidy')}; code=1; done\nexit $code\n"
# Each run adds a line of its own, so that a second run cannot hide the loss of the first.
AGENT = """name=${SHEPHERD_TICKET%@*}; echo "ugly $name-$$" >> $name.txt
echo "$name.txt $name-$$" >> "$KILLS_TOOLS/work"; echo '{"status": "done"}'"""


class Failure(Exception):
    pass


def require(condition, what):
    if not condition:
        raise Failure(what)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


class Aim:
    """Chooses the stops to kill at, favouring the subcommands and moments that had fewest."""

    def __init__(self, seed, kills):
        self.random, self.left = random.Random(seed), kills
        self.kills, self.writes = [], Counter()
        # Where the kills of the present trial begin.
        self.first = 0

    def victim(self, verb, moment):
        earlier = sum(kill[:2] == (verb, moment) for kill in self.kills[self.first :])
        alike = sum(kill[0] == verb for kill in self.kills[self.first :])
        if not self.left or self.random.random() > 0.6 / (1 + earlier) / (1 + alike / 4):
            return None
        self.left -= 1
        self.kills.append((verb, moment, self.random.choice(VICTIMS)))
        return self.kills[-1][2]


class Trial:
    """A user's repository with unsaved work in it, a remote, and a runner that gets killed."""

    def __init__(self, folder, server, aim):
        self.folder, self.server, self.aim = folder, server, aim
        self.root, self.tools, self.remote = (folder / n for n in ("project", "tools", "remote"))
        self.hit, self.log, self.stopped = set(), [], False
        kept = {k: v for k, v in ENV.items() if not k.startswith(("GIT_", "SHEPHERD_", "XDG_"))}
        self.env = kept | {
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PATH": os.pathsep.join([str(self.tools), kept["PATH"]]),
            "KILLS_TOOLS": str(self.tools),
            "KILLS_PORT": str(server.getsockname()[1]),
        }
        self._make_repository()
        self._set_stops()
        self.before = self._checkout()

    def _make_repository(self):
        identity = "[user]\nname = Benchmark\nemail = benchmark@example.invalid\n"
        (self.folder / ".gitconfig").write_text(f"{identity}[init]\ndefaultBranch = main\n")
        self.git("init", "--bare", self.remote, cwd=self.folder)
        self.git("clone", self.remote, self.root, cwd=self.folder)
        for name in ("one.txt", "two.txt", "staged.md", "edited.md"):
            (self.root / name).write_text("begun\n")
        self.git("add", "-A")
        self.git("commit", "-m", "Begin")
        self.git("push", "-u", "origin", "main")
        for name in ("staged.md", "edited.md", "untracked.md"):
            (self.root / name).write_text("the user's\n")
        self.git("add", "staged.md")

    def _set_stops(self):
        script(self.tools / "git", WRAPPER)
        script(self.tools / "stop", STOP)
        script(self.remote / "hooks/post-receive", STOP)
        script(self.root / ".git/hooks/pre-commit", FIXING_HOOK)
        for hook in STOPPING_HOOKS:
            script(self.root / ".git/hooks" / hook, STOP)
            script(self.tools / "stops" / hook, STOP)
        (self.root / ".git/info/attributes").write_text("*.txt filter=stop\n")
        for way in ("clean", "smudge"):
            stop = f'[ -z "$KILLS_GIT" ] || "$KILLS_TOOLS/stop" {way}; cat'
            self.git("config", f"filter.stop.{way}", stop)

    def _checkout(self):
        files = [*self.root.glob("*.*[dt]"), self.root / ".git/index", self.root / ".git/HEAD"]
        return {each: each.read_bytes() for each in files if each.is_file()}, self.tip("HEAD")

    def git(self, *args, cwd=None):
        """As the user or an agent, whose commands are never stopped."""
        done = subprocess.run(
            [REAL_GIT, *args], cwd=cwd or self.root, env=self.env, capture_output=True, text=True
        )
        require(done.returncode == 0, f"git {args} failed: {done.stdout}{done.stderr}")
        return done.stdout.strip()

    def tip(self, name, cwd=None):
        return self.git("rev-parse", name, cwd=cwd)

    def shepherd(self, verb, *args):
        """Repeat a command until it ends by itself with exit 0. Returns what it printed."""
        waited = 0
        while True:
            code, said, killed = self._once([verb, "demo", *args])
            if code == 0:
                return said
            if killed and code in (-signal.SIGKILL, 3):
                # An answer is given once. `next` then carries on with the push that it began.
                if verb == "approve" and any(e.get("request") == args[0] for e in self.events()):
                    return said
                continue
            # What a killed runner started takes a moment to end, and the user is told to wait.
            require(code == 3 and waited < PATIENCE_SECONDS, f"`{verb}` exited {code}: {said}")
            self.log.append(f"told: {said.strip()[-200:]}")
            self._require_no_setback()
            time.sleep(1)
            waited += 1

    def _once(self, words):
        killed, stops, began = False, Counter(), time.monotonic()
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            runner = subprocess.Popen(
                [BIN / "shepherd", *words], cwd=self.root, env=self.env, process_group=0, **streams
            )
            while runner.poll() is None:
                if time.monotonic() - began > COMMAND_SECONDS:
                    os.killpg(runner.pid, signal.SIGKILL)
                    raise Failure(f"`{words[0]}` hangs")
                with suppress(TimeoutError), self.server.accept()[0] as stop:
                    if line := stop.makefile().readline().split():
                        killed |= self._at_stop(runner, words, stops, *line)
            out.seek(0)
            err.seek(0)
            return runner.returncode, out.read() + (err.read() if runner.returncode else ""), killed

    def _at_stop(self, runner, words, stops, pid, verb, moment, place):
        """A place is hit once, so that repeating a command gets further."""
        stops[pid, moment] += 1
        self.stopped = True
        site = (*words[:3], place, verb, moment, stops[pid, moment])
        git = int(pid)
        try:
            # A git that an earlier runner left behind goes on undisturbed.
            if runner.pid not in (parent.pid for parent in psutil.Process(git).parents()):
                return False
            group = os.getpgid(git)
        except (psutil.NoSuchProcess, ProcessLookupError):
            return False
        if site in self.hit or not (victim := self.aim.victim(verb, moment)):
            return False
        self.hit.add(site)
        self.log.append(f"killed {victim}: {' '.join(map(str, site))}")
        targets = {"group": [-runner.pid], "runner": [runner.pid], "git": [git]}
        # Stopped first, so that it cannot see its git die.
        if victim == "both":
            os.kill(runner.pid, signal.SIGSTOP)
        for target in targets.get(victim, dict.fromkeys([-group, -runner.pid])):
            os.kill(target, signal.SIGKILL)
        if victim != "git":
            runner.wait()
        return True

    def events(self):
        (journal,) = self.root.glob(".shepherd/plans/demo/journal.jsonl")
        return [json.loads(line) for line in journal.read_text().split("\n")[:-1]]

    def _require_no_setback(self):
        for event in self.events():
            data = event.get("data") or {}
            setback = event.get("error") or data.get("setback") or data.get("trouble")
            spent = event["type"] == "ticket_closed" and event["outcome"] != "done"
            require(not (setback or spent), f"the journal holds {event}")

    def require_unharmed(self, work):
        """`work` lists each file with a word that an agent wrote in it."""
        self._require_no_setback()
        status = json.loads(self.shepherd("status", "--json"))
        require(status["state"] == "complete", f"the plan is {status['state']}")
        for name, word in work:
            held = self.git("show", f"{BRANCH}:{name}").splitlines()
            require(f"tidy {word}" in held, f"{name} lacks `tidy {word}`: {held}")
        self.git("fsck", "--full", "--strict")
        self.git("fsck", "--full", "--strict", cwd=self.remote)
        require(self._checkout() == self.before, "the user's checkout changed")
        locks = [str(each) for each in (self.root / ".git").rglob("*.lock")]
        # The runner's own are freed by the kernel, and their files always stay.
        locks = [each for each in locks if "/.git/task-shepherd/" not in each]
        require(not locks, f"locks are left: {locks}")
        for words in ("commit -m Mine", "fetch", "pack-refs --all", "worktree list"):
            self.git(*words.split())


def reviewed_task(trial):
    """Implement, a review round with a fix, a rebase onto a moved base, ship and cleanup."""
    reviews = ("--code-review", "builtin", "--clarity-review", "none")
    # The second rewrites a tracked file, which the runner puts back.
    options = (
        "--check",
        FORMATTER,
        "--check",
        "! grep -q ugly *.txt",
        "--setup",
        "echo >> two.txt",
    )
    trial.shepherd("new", "--task", "Add a greeting.", *options, *reviews)
    bug = {"title": "Too short", "severity": "important", "pass": "bug", "file": "one.txt"}
    results = {
        "review.1.find": {"findings": [bug]},
        "review.1.recommend": {
            "recommendations": [{"id": "1.1", "action": "accept", "reason": "It is."}]
        },
        "review.2.find": {"findings": []},
    }
    work, asked, moved = [], [], ""
    while (shown := json.loads(trial.shepherd("next", "--json")))["state"] != "complete":
        if shown["state"] != "ready":
            asked.append(shown.get("reason"))
            require(asked == ["findings", "ship"][: len(asked)], f"the user is asked: {shown}")
            if shown["reason"] == "findings":
                trial.shepherd("decide", "accept all")
            else:
                trial.shepherd("approve", shown["requests"][0]["id"], "--note", "Push it.")
            continue
        ticket, workdir = shown["ticket"], Path(shown["workdir"])
        step, _, attempt = ticket.partition("@")
        require(attempt == "1", f"an attempt was spent: {ticket}")
        given = []
        if step in results:
            (trial.folder / "result.json").write_text(json.dumps(results[step]))
            given = ["--result", trial.folder / "result.json"]
        elif step != "verify":
            require(step in ("implement", "review.1.fix"), f"an extra step arose: {shown}")
            for name in ("one.txt", f"{step}.txt"):
                with (workdir / name).open("a") as file:
                    file.write(f"ugly {step}\n")
                work.append((name, step))
            trial.git("add", "-A", cwd=workdir)
            trial.git("commit", "-m", f"Do {step}", cwd=workdir)
            moved = moved or move_base(trial)
        trial.shepherd("finish", ticket, *given)
    plan = (trial.root / ".shepherd/plans/demo/shepherd.yaml").read_text()
    require("prove: true" in plan, "the task does not prove")
    trial.git("merge-base", "--is-ancestor", moved, BRANCH)
    require(trial.tip(BRANCH, trial.remote) == trial.tip(BRANCH), "the branch was not pushed")
    require("\n" not in trial.git("worktree", "list"), "the worktree is left")
    trial.require_unharmed(work)


def move_base(trial):
    clone = trial.folder / "colleague"
    trial.git("clone", trial.remote, clone)
    for name in ("two.txt", "theirs.txt"):
        (clone / name).write_text("theirs\n")
    trial.git("add", "-A", cwd=clone)
    trial.git("commit", "-m", "Other work", cwd=clone)
    trial.git("push", cwd=clone)
    return trial.tip("HEAD", clone)


def parallel_writers(trial):
    """Four writers side by side, each in a worktree, and one that needs them all."""
    names = ["one", "two", "three", "four"]
    segments = [{"id": name, "needs": [], "write": [f"{name}.txt"]} for name in names]
    segments.append({"id": "last", "needs": names})
    segments = [each | {"instructions": "Add a line."} for each in segments]
    plan = trial.root / ".shepherd/plans/demo/shepherd.yaml"
    plan.parent.mkdir(parents=True)
    plan.write_text(json.dumps({"worktree": {}, "checks": [FORMATTER], "segments": segments}))
    trial.shepherd("run", "--jobs", "4", "--agent-cmd", AGENT)
    work = [line.split() for line in (trial.tools / "work").read_text().splitlines()]
    require(len({name for name, _ in work}) == len(segments), f"not every agent ran: {work}")
    require(trial.git("worktree", "list").count("\n") == 1, "a segment's worktree is left")
    trial.require_unharmed(work)


def run_trials(scenario, aim):
    """Repeat a scenario until its kills are used up. Returns how each trial failed, or None."""
    results = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0.02)
        while aim.left:
            folder, left = Path(tempfile.mkdtemp(prefix="kills-")).resolve(), aim.left
            trial, aim.first = Trial(folder, server, aim), len(aim.kills)
            try:
                scenario(trial)
                require(trial.stopped, "git was never stopped")
            except Failure as failure:
                results.append(failure)
                lines = [f"FAILED {scenario.__name__}, kept in {folder}", *trial.log, str(failure)]
                print("\n  ".join(lines), flush=True)
                if aim.left == left:
                    break
            else:
                results.append(None)
                print(f"{scenario.__name__}: unharmed by {left - aim.left} kills", flush=True)
                aim.writes.update((trial.tools / "writes").read_text().split())
                shutil.rmtree(folder)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    shares = {reviewed_task: args.kills - args.kills // 2, parallel_writers: args.kills // 2}
    scenarios, aims = [], []
    for scenario, share in shares.items():
        for start in range(0, share, KILLS_PER_THREAD):
            scenarios.append(scenario)
            aims.append(Aim(f"{args.seed} {len(aims)}", min(KILLS_PER_THREAD, share - start)))
    with ThreadPoolExecutor(4) as pool:
        results = [each for some in pool.map(run_trials, scenarios, aims) for each in some]
    kills = [kill for aim in aims for kill in aim.kills]
    for verb in sorted({*(verb for aim in aims for verb in aim.writes), *(k[0] for k in kills)}):
        moments = Counter(moment.partition(":")[0] for each, moment, _ in kills if each == verb)
        print(f"git {verb}: {moments.total()} {dict(moments)}")
    print(f"killed: {dict(Counter(victim for *_, victim in kills))}")
    failed = sum(each is not None for each in results)
    print(f"{len(kills)} kills in {len(results)} trials, of which {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
