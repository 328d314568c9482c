"""The kinds of repository that people have. Each function makes one, with the same files in it."""

import shutil
import subprocess

from harness import CHECKOUT

# From .ci/install/git-tools.sh.
TOOLS = CHECKOUT / ".tools/repositories/bin"
FILES = {
    "src/app.txt": "one\ntwo\n",
    "docs/notes.txt": "notes\n",
    "docs/staged.txt": "staged\n",
    "docs/guide.txt": "guide\n",
    # No journal has a reason to name the last of these.
    **{f"far/untouched-{number}.txt": f"{number}\n" for number in range(3)},
}


def plain(repo, *options, files=(), **config):
    repo.git("init", "-q", *options)
    for key, value in config.items():
        repo.git("config", key.replace("_", "."), value)
    for path, text in {**FILES, **dict(files)}.items():
        repo.write(path, text)
    repo.commit("chore: begin")


def _checked_out_again(repo):
    for folder in ("src", "docs", "far"):
        shutil.rmtree(repo.root / folder)
    repo.git("checkout", "-q", ".")


def autocrlf(repo):
    plain(repo, core_autocrlf="true")
    _checked_out_again(repo)
    assert (repo.root / "src/app.txt").read_bytes() == b"one\r\ntwo\r\n"


def eol_crlf(repo):
    plain(repo, files={".gitattributes": "*.txt text eol=crlf\n"})
    _checked_out_again(repo)
    assert (repo.root / "src/app.txt").read_bytes() == b"one\r\ntwo\r\n"


def clean_and_smudge(repo):
    rot13 = "tr a-z n-za-m"
    files = {".gitattributes": "*.txt filter=rot\n"}
    plain(repo, files=files, filter_rot_clean=rot13, filter_rot_smudge=rot13)
    assert repo.git("show", "HEAD:src/app.txt") == "bar\ngjb"


def lfs(repo):
    repo.git("init", "-q")
    repo.git("lfs", "install", "--local")
    plain(repo, files={".gitattributes": "*.txt filter=lfs diff=lfs merge=lfs -text\n"})
    assert "oid sha256:" in repo.git("show", "HEAD:src/app.txt")


def sparse(repo, *options):
    plain(repo)
    repo.git("sparse-checkout", "set", "--cone", *options, "src", "docs")
    assert not (repo.root / "far").exists()


def sparse_index(repo):
    sparse(repo, "--sparse-index")
    assert "far/" in repo.git("ls-files", "--sparse").split()


def no_file_mode(repo):
    plain(repo, core_fileMode="false")
    for path in FILES:
        (repo.root / path).chmod(0o755)


def sha256(repo):
    plain(repo, "--object-format=sha256")
    remote = repo.root.with_name("remote.git")
    repo.git("clone", "-q", "--bare", ".", str(remote))
    repo.git("remote", "add", "origin", str(remote))


def reftable(repo):
    plain(repo, "--ref-format=reftable")


def split_index(repo):
    plain(repo, core_splitIndex="true")
    assert list(repo.root.glob(".git/sharedindex.*"))


def detached_in_separate_git_dir(repo):
    plain(repo, f"--separate-git-dir={repo.root.with_name('kept apart')}")
    repo.git("checkout", "-q", "--detach")


def _moved_to_remote(repo):
    """Leaves the project's folder empty, and returns the address to clone."""
    plain(repo)
    repo.commit("chore: go on")
    remote = repo.root.with_name("remote.git")
    repo.git("clone", "-q", "--bare", "--config=uploadpack.allowFilter=true", ".", str(remote))
    shutil.rmtree(repo.root)
    repo.root.mkdir()
    return remote.as_uri()


def shallow(repo):
    repo.git("clone", "-q", "--depth=1", _moved_to_remote(repo), ".")
    assert repo.git("rev-parse", "--is-shallow-repository") == "true"


def partial(repo):
    repo.git("clone", "-q", "--filter=blob:none", "--sparse", _moved_to_remote(repo), ".")
    repo.git("sparse-checkout", "set", "src", "docs")
    assert "?" in repo.git("rev-list", "--objects", "--missing=print", "HEAD")


def worktree_of_bare(repo):
    bare = repo.root.with_name("bare.git")
    repo.git("clone", "-q", "--bare", _moved_to_remote(repo), str(bare))
    assert "refs/heads/main" in (bare / "packed-refs").read_text()
    repo.git("worktree", "add", "-q", str(repo.root), "main", cwd=bare)


def submodule(repo):
    library = repo.root.with_name("library")
    repo.write(library / "code.txt", "code\n")
    repo.git("init", "-q", cwd=library)
    repo.commit(cwd=library)
    plain(repo)
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("submodule", "-q", "add", str(library), "vendor/library")
    repo.commit("chore: add the library")


def no_commit(repo):
    repo.git("init", "-q")
    for path, text in FILES.items():
        repo.write(path, text)


# It mends only what the formatter check has made, so it acts in the runner's commit.
# pre-commit then fails, and lint-staged does not.
_FIXER = "sed -i s/llo.wrold/llo-world/"


def pre_commit(repo):
    hook = f"{{id: spell, name: spell, language: system, entry: {_FIXER}, files: txt$}}"
    plain(repo, files={".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    subprocess.run(["pre-commit", "install"], cwd=repo.root, check=True, capture_output=True)


def husky(repo):
    files = {
        ".husky/pre-commit": "lint-staged\n",
        ".husky/commit-msg": 'grep -Eq "^(feat|fix|chore): " "$1"\n',
        ".lintstagedrc.json": f'{{"*.txt": "{_FIXER}"}}\n',
    }
    plain(repo, files=files)
    subprocess.run(["husky"], cwd=repo.root, check=True, capture_output=True)


ON_ANY_GIT = (
    plain, autocrlf, eol_crlf, clean_and_smudge, no_file_mode, sha256, split_index,
    detached_in_separate_git_dir, shallow, worktree_of_bare, submodule, no_commit,
)  # fmt: skip
WITH_HOOKS = (pre_commit, husky)
NEEDING_TOOLS = (reftable, lfs, sparse, sparse_index, partial, *WITH_HOOKS)
