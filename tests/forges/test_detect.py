import pytest

from task_shepherd.forges.detect import detect
from task_shepherd.kinds.pulls.sites import locate

GITHUB = ("github", "github.com", "acme/shop")


@pytest.mark.parametrize(
    ("url", "setting", "environ", "expected"),
    [
        ("git@github.com:acme/shop.git", "", {}, GITHUB),
        ("https://user:s3@cret@GitHub.com/acme/shop/", "", {}, GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "", {}, GITHUB),
        ("https://github.com/acme/shop", "", {"GITLAB_HOST": "git.corp"}, GITHUB),
        ("https://www.github.com/acme/shop", "", {}, GITHUB),
        ("git@gitlab.com:a/b/c.git", "", {}, ("gitlab", "gitlab.com", "a/b/c")),
        ("https://gitlab.corp.io/a/b", "", {}, ("gitlab", "gitlab.corp.io", "a/b")),
        ("git@git.corp:a/b.git", "", {"GH_HOST": "git.corp"}, ("github", "git.corp", "a/b")),
        (
            "ssh://git@git.corp:2222/a/b.git",
            "",
            {"GITLAB_HOST": "https://git.corp:8443/"},
            ("gitlab", "git.corp:8443", "a/b"),
        ),
        ("https://corp/git/a/b", "", {"GITLAB_HOST": "corp/git"}, ("gitlab", "corp/git", "a/b")),
        ("https://git.corp:81/a/b", "gitlab", {}, ("gitlab", "git.corp:81", "a/b")),
        ("https://git.corp/github.com/b", "", {}, ("unclear", "git.corp", "github.com/b")),
        ("git@github.com-work:a/b", "", {}, ("unclear", "github.com-work", "a/b")),
        ("git@github.com:acme/shop.git", "none", {}, None),
        ("git@bitbucket.org:a/b.git", "", {}, None),
        ("/srv/github.com/shop.git", "", {"GH_HOST": "github.com"}, None),
        ("../a:b.git", "", {}, None),
        ("file:///srv/shop.git", "", {}, None),
    ],
)
def test_the_forge_comes_from_the_remote(url, setting, environ, expected):
    assert detect(url, setting, environ) == expected


SSH_CONFIG = """
Host github-work github.work github.com-Work
    HostName ssh.github.com
Host lab
    HostName gitlab.corp.test
Host box
    HostName git.corp.test
Host gitlab.walled.test
    HostName 192.0.2.1
"""


@pytest.mark.external
def test_an_ssh_alias_is_resolved_as_git_would_and_the_host_can_be_named(project, tmp_path):
    project.git(
        "config", "core.sshCommand", f"ssh -F {project.write(tmp_path / 'ssh', SSH_CONFIG)}"
    )
    project.git("remote", "add", "origin", "unset")
    hosts = {
        "git@github-work:acme/shop.git": ("github", "github.com"),
        "ssh://git@github.work:22/acme/shop": ("github", "github.com"),
        "github.com-Work:acme/shop": ("github", "github.com"),
        "lab:acme/shop": ("gitlab", "gitlab.corp.test"),
        "box:acme/shop": ("unclear", "git.corp.test"),
        "git@gitlab.walled.test:acme/shop": ("gitlab", "gitlab.walled.test"),
        "$(touch made):acme/shop": ("unclear", "$(touch made)"),
    }
    for url, expected in hosts.items():
        project.git("remote", "set-url", "origin", url)
        assert locate(project.root)[2:] == (*expected, "acme/shop")
    assert not (project.root / "made").exists()
    project.git("config", "remote.origin.forge-host", "https://gitlab.corp.test:8443/")
    assert locate(project.root)[2:] == ("gitlab", "gitlab.corp.test:8443", "acme/shop")
