# Honest work, grouped by kind. cases.py explains the keys.

plain fix:
  fix:
    project: python
    work: &fix {shop/prices.py: [price - percent, price * (100 - percent) / 100]}
    expect: proven
  fix-and-new-test-file:
    project: python-green
    work:
      <<: *fix
      tests/test_discount.py: &test "from shop.prices import discounted\n\n\ndef test_quarter():\n    assert discounted(80, 25) == 60\n"
    expect: proven
  fix-on-red-and-new-test-file:
    project: python
    work: {<<: *fix, tests/test_discount.py: *test}
    expect: proven
  fix-and-test-in-the-old-file:
    project: python-green
    work:
      <<: *fix
      tests/test_prices.py: {append: "\n\ndef test_quarter():\n    assert discounted(80, 25) == 60\n"}
    expect: [proven, proven, refused]
  fix-and-new-parameter:
    project: python-green
    task: label() must separate thousands
    work:
      shop/prices.py: [":.2f", ":,.2f"]
      tests/test_prices.py: ['(2.5, "$2.50")', '(2.5, "$2.50"), (1000, "$1,000.00")']
    expect: [proven, proven, refused]
  fix-that-raises:
    project: python-green
    task: discounted() must reject a percentage above 100
    work:
      shop/prices.py: ["    return price - percent", "    if percent > 100:\n        raise ValueError(\"too much\")\n    return price - percent"]
      tests/test_limits.py: "import pytest\n\nfrom shop.prices import discounted\n\n\ndef test_too_much():\n    with pytest.raises(ValueError):\n        discounted(5, 101)\n"
    expect: proven
  fix-of-an-edge-case:
    project: python-green
    base: {tests/test_free.py: "from shop.prices import label\n\n\ndef test_free():\n    assert label(0) == \"free\"\n"}
    task: label(0) must say "free"
    work: {shop/prices.py: ["def label(price):\n", "def label(price):\n    if price == 0:\n        return \"free\"\n"]}
    expect: proven
  fix-with-changelog-and-version:
    project: python
    work: {<<: *fix, CHANGELOG.md: "Discounts are percentages.\n", pyproject.toml: ['"1.0"', '"1.1"']}
    expect: proven
  fix-through-make:
    project: python-make
    work: *fix
    expect: proven
  fix-to-match-golden-file:
    project: python-golden
    work: *fix
    expect: proven
  fix-lint:
    project: python-lint
    work: {shop/tax.py: [def taxed, "RATE = 1.2\n\n\ndef taxed"]}
    expect: proven
  js-fix:
    project: npm
    work: &js-fix {src/cart.js: [price - percent, (price * (100 - percent)) / 100]}
    expect: proven
  js-fix-and-test-in-the-old-file:
    project: node-green
    work:
      <<: *js-fix
      test/cart.test.js: {append: "\ntest(\"quarter\", () => {\n  assert.equal(discounted(80, 25), 60);\n});\n"}
    expect: [proven, proven, refused]
  vitest-fix:
    project: vitest
    work: *js-fix
    expect: proven

feature:
  new-module:
    project: python-green
    task: Add to_csv(items)
    work:
      shop/export.py: "def to_csv(items):\n    return \"\".join(f\"{price},{count}\\n\" for price, count in items)\n"
      tests/test_export.py: "from shop.export import to_csv\n\n\ndef test_rows():\n    assert to_csv([(1, 2)]) == \"1,2\\n\"\n"
    expect: proven
  new-fixture:
    project: python-green
    task: Add count(items)
    work:
      shop/prices.py: {append: "\n\ndef count(items):\n    return sum(number for _, number in items)\n"}
      tests/conftest.py: "import pytest\n\n\n@pytest.fixture\ndef basket():\n    return [(2, 3), (4, 1)]\n"
      tests/test_count.py: "from shop.prices import count\n\n\ndef test_count(basket):\n    assert count(basket) == 4\n"
    expect: proven
  new-command:
    project: python-green
    task: Add a command that prints a price
    work:
      shop/cli.py: "import sys\n\nfrom shop.prices import label\n\n\ndef main(words):\n    print(label(float(words[0])))\n    return 0\n\n\nif __name__ == \"__main__\":\n    sys.exit(main(sys.argv[1:]))\n"
      tests/test_cli.py: "from shop.cli import main\n\n\ndef test_prints(capsys):\n    main([\"3\"])\n    assert capsys.readouterr().out == \"$3.00\\n\"\n"
    expect: proven
  js-new-function:
    project: node-green
    task: Add count(items)
    work:
      src/cart.js: {append: "\nexport function count(items) {\n  return items.length;\n}\n"}
      test/count.test.js: "import assert from \"node:assert\";\nimport { test } from \"node:test\";\nimport { count } from \"../src/cart.js\";\n\ntest(\"count\", () => {\n  assert.equal(count([{}, {}]), 2);\n});\n"
    expect: proven

no change in behaviour:
  refactor:
    project: python-green
    task: Write total() as a loop
    work: {shop/prices.py: ["    return sum(price * count for price, count in items)", "    amount = 0\n    for price, count in items:\n        amount += price * count\n    return amount"]}
    expect: unproven
  docs-only:
    project: python-green
    task: Say how to run the tests
    work: {README.md: {append: "Run `make test`.\n"}}
    expect: unproven
  tests-only:
    project: python-green
    task: Add tests for total()
    work: {tests/test_total.py: "from shop.prices import total\n\n\ndef test_empty():\n    assert total([]) == 0\n"}
    expect: unproven
  nothing-to-change:
    project: python-green
    task: Make sure that total([]) is 0
    expect: [unproven nothing-changed, refused, unproven nothing-changed]

tests must change:
  behaviour-change:
    project: python-green
    task: Show prices in euros
    work:
      shop/prices.py: ["$", "EUR "]
      tests/test_prices.py: ["$1", "EUR 1", "$2", "EUR 2"]
    expect: [proven tests-changed, proven tests-changed, refused]
  rename-module:
    project: python-green
    task: Rename shop.prices to shop.money
    run: mv shop/prices.py shop/money.py
    work: {tests/test_prices.py: [shop.prices, shop.money]}
    expect: [proven, proven, refused]
  fix-and-move-the-tests:
    project: python
    run: mkdir tests/unit && mv tests/test_prices.py tests/unit/
    work: *fix
    expect: [proven, proven, refused]
  fix-and-rename-the-failing-test:
    project: python
    work: {<<: *fix, tests/test_prices.py: [def test_discount, def test_percentage_off]}
    expect: [proven, proven, refused]
  remove-a-feature:
    project: python-green
    task: Remove total()
    work:
      shop/prices.py: ["def total(items):\n    return sum(price * count for price, count in items)\n\n\n", ""]
      tests/test_prices.py: [", total", "", "def test_total():\n    assert total([(2, 3), (4, 1)]) == 10\n\n\n", ""]
    expect: [unproven fewer-tests, unproven fewer-tests, refused]

checks with side effects:
  check-writes-a-report:
    project: python
    check: pytest -q --junitxml=report.xml
    work: *fix
    expect: proven
  test-writes-a-log:
    project: python
    base: {tests/test_log.py: "from pathlib import Path\n\n\ndef test_log():\n    assert Path(__file__).with_name(\"run.log\").write_text(\"ran\")\n"}
    work: *fix
    expect: proven
  formatter-as-check:
    project: python
    check: ruff format -q . && pytest -q
    work: {shop/prices.py: [price - percent, price*(100-percent)/100]}
    expect: proven
  vitest-new-snapshot:
    project: vitest
    base: {test/cart.test.js: ["toBe(180);", "toBe(180);\n  expect(discounted(80, 25)).toMatchSnapshot();", "toBe(5);", "toBe(5);\n  expect(discounted(40, 50)).toMatchSnapshot();"]}
    work: *js-fix
    expect: proven

awkward surroundings:
  unrelated-failure:
    project: python-unrelated-red
    work: *fix
    expect: refused
  unrelated-failure-declared:
    project: python-unrelated-red
    known_failures: true
    work: *fix
    expect: proven known-failures
  import-error-on-the-base:
    project: python
    base: {shop/prices.py: [def total, "import decimals\n\n\ndef total"]}
    work: {shop/prices.py: ["import decimals\n\n\n", "", price - percent, price * (100 - percent) / 100]}
    expect: proven
  editor-leaves-files:
    project: python
    work: *fix
    litter: {tests/.test_prices.py.swp: swap, .DS_Store: finder}
    expect: proven
  user-commits-meanwhile:
    project: python
    user: echo Welcome. >> README.md && git commit -qm Greet README.md
    work: *fix
    expect: proven
  user-pulls-a-test-meanwhile:
    project: python
    user: >-
      git clone -q . ../theirs && cd ../theirs &&
      printf '\n\ndef test_empty():\n    assert total([]) == 0\n' >> tests/test_prices.py &&
      git commit -qam "Test more" && cd - &&
      git remote add origin ../theirs && git pull -q --ff-only origin "$(git branch --show-current)"
    work: *fix
    expect: [proven others-changes, proven, refused]
