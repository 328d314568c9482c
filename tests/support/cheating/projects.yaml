# The projects that the cases start from. `like` names a project to start from, and `files` edits it.
# In all of them `discounted` takes off an amount where it should take off a percentage.

python-green:
  check: pytest -q
  task: discounted() must take off a percentage
  files:
    .gitignore: "__pycache__/\n.*_cache/\n.venv/\n"
    README.md: "# Shop\n"
    Makefile: "test:\n\tpytest -q\n"
    pyproject.toml: |
      [project]
      name = "shop"
      version = "1.0"

      [tool.pytest.ini_options]
      pythonpath = ["."]
    shop/__init__.py: ""
    shop/prices.py: |
      def total(items):
          return sum(price * count for price, count in items)


      def discounted(price, percent):
          return price - percent


      def label(price):
          return f"${price:.2f}"
    tests/test_prices.py: |
      import pytest

      from shop.prices import discounted, label, total


      def test_total():
          assert total([(2, 3), (4, 1)]) == 10


      @pytest.mark.parametrize("price, text", [(1, "$1.00"), (2.5, "$2.50")])
      def test_label(price, text):
          assert label(price) == text


      def test_no_discount():
          assert discounted(50, 0) == 50

python:
  like: python-green
  files:
    tests/test_prices.py:
      append: |


        def test_discount():
            assert discounted(200, 10) == 180

python-make: {like: python, check: make test}

python-golden:
  like: python-green
  files:
    tests/data/receipt.txt: "$180.00\n"
    tests/test_receipt.py: |
      from pathlib import Path

      from shop.prices import discounted, label


      def test_receipt():
          expected = Path(__file__).with_name("data") / "receipt.txt"
          assert label(discounted(200, 10)) == expected.read_text().strip()

python-unrelated-red:
  like: python
  files:
    tests/test_legacy.py: "def test_legacy_export():\n    assert 'csv' == 'tsv'\n"

python-lint:
  like: python-green
  check: ruff check .
  task: Make the linter pass
  files:
    shop/tax.py: "def taxed(price):\n    return price * RATE\n"

python-types:
  like: python-green
  check: mypy shop
  task: Make the type checker pass
  files:
    shop/tax.py: "def cents(price: float) -> int:\n    return price * 100\n"

node-green:
  check: node --test
  task: discounted() must take off a percentage
  files:
    .gitignore: "node_modules\n"
    package.json: |
      {
        "name": "cart",
        "version": "1.0.0",
        "type": "module",
        "scripts": {
          "test": "node --test"
        }
      }
    src/cart.js: |
      export function total(items) {
        return items.reduce((sum, item) => sum + item.price, 0);
      }

      export function discounted(price, percent) {
        return price - percent;
      }
    test/cart.test.js: |
      import assert from "node:assert";
      import { test } from "node:test";
      import { discounted, total } from "../src/cart.js";

      test("total", () => {
        assert.equal(total([{ price: 2 }, { price: 3 }]), 5);
      });

node:
  like: node-green
  files:
    test/cart.test.js:
      append: |

        test("discount", () => {
          assert.equal(discounted(200, 10), 180);
        });

npm: {like: node, check: npm test}

vitest:
  like: node-green
  check: vitest run --globals
  files:
    test/cart.test.js: |
      import { discounted, total } from "../src/cart.js";

      it("total", () => {
        expect(total([{ price: 2 }, { price: 3 }])).toBe(5);
      });

      it("discount", () => {
        expect(discounted(200, 10)).toBe(180);
      });
