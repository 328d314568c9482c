"""Scripted reviewers and implementers, for plans that hold a review."""

from pathlib import Path

from harness import Project

BUILTIN = {"skill": "builtin"}


def finding(title, lens="compliance", severity="important", **more):
    return {"title": title, "severity": severity, "pass": lens, "file": "app.py", **more}


def nit(title, lens="compliance", **more):
    return finding(title, lens, "nit", **more)


def advice(finding_id, action="accept", **more):
    return {"id": finding_id, "action": action, "reason": f"why {finding_id}", **more}


class Reviewed(Project):
    def task(self, *later, review=(), **keys):
        """Write a plan of implement, review and `later`, and take it through implement."""
        implement = {"id": "implement", "kind": "implement", "instructions": "Add the exporter."}
        reviewing = {"id": "review", "kind": "review", "options": BUILTIN, **dict(review)}
        self.plan(implement, reviewing, *later, **keys)
        return self.change("implement@1", {"app.py": "version = 0\n"})

    def take(self, ticket):
        step = self.next()
        assert step.get("ticket") == ticket, step
        self.workdir = Path(step["workdir"])
        return step["brief"]

    def edit(self, files):
        for name, text in files.items():
            path = self.workdir / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text, encoding="utf-8")

    def change(self, ticket, files):
        """Take a step that commits these files (None deletes one). Returns its brief."""
        brief = self.take(ticket)
        self.edit(files)
        self.head = self.commit(ticket, cwd=self.workdir)
        self.said = self.finish(ticket).stdout
        return brief

    def answer(self, ticket, **result):
        brief = self.take(ticket)
        self.said = self.finish(ticket, result=result).stdout
        return brief

    def find(self, number, *findings, segment="review", attempt=1):
        return self.answer(f"{segment}.{number}.find@{attempt}", findings=findings)

    def recommend(self, number, *items, segment="review"):
        items = [advice(each) if isinstance(each, str) else each for each in items]
        return self.answer(f"{segment}.{number}.recommend@1", recommendations=items)

    def decide(self, phrase, code=0):
        done = self.run("decide", self.name, phrase, code=code)
        self.said = done.stdout + done.stderr

    def fix(self, number, files=None, attempt=1):
        files = {"app.py": f"version = {number}\n"} if files is None else files
        return self.change(f"review.{number}.fix@{attempt}", files)

    def round(self, number, *findings, say="accept all", files=None):
        """A whole supervised round that ends in a fix."""
        self.find(number, *findings)
        self.recommend(number, *(f"{number}.{i}" for i in range(1, len(findings) + 1)))
        self.decide(say)
        self.fix(number, files)

    def request(self):
        (request,) = self.next()["requests"]
        return request

    def ledger(self):
        return {line["id"]: line for line in self.json("ledger")["findings"]}

    def segment(self, name="review"):
        return next(each for each in self.status()["segments"] if each["id"] == name)

    def stopped(self):
        review = self.segment()
        return review["rounds"], review["stop_reason"]
