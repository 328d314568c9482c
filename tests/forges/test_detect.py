import pytest

from task_shepherd.forges.detect import detect

GITHUB = ("github", "github.com", "acme/shop")


@pytest.mark.parametrize(
    ("url", "setting", "environ", "expected"),
    [
        ("git@github.com:acme/shop.git", "", {}, GITHUB),
        ("https://user:s3@cret@GitHub.com/acme/shop/", "", {}, GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "", {}, GITHUB),
        ("https://github.com/acme/shop", "", {"GITLAB_HOST": "git.corp"}, GITHUB),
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
