"""A small project in each language that has no test file of its own. See `marks.py`."""

import json

import pytest

from codecite.languages.table import LANGUAGES
from tests.graph.marks import check_marks

MONEY = "export function price(n) { return n } // <definition price>\n"
PROJECTS = {
    "vue": {
        "money.ts": MONEY,
        "CartRow.vue": "<template><td>the price</td></template>\n",
        "Cart.vue": """
            <template>
              <p v-for="item in items" :title="price(item)"> <!-- <call price> -->
                {{ price(1) }} <!-- <call price> -->
              </p>
              <cart-row @click="reset" /> <!-- <read reset> <call CartRow> -->
            </template>
            <script setup lang="ts">
            import { price } from "./money"; // <import price>
            import CartRow from "./CartRow.vue"; // <import CartRow>
            function reset(): void { price(0) } // <call price> <definition reset>
            </script>
            <style>.price { color: red }</style>
        """,
    },
    "svelte": {
        "src/lib/money.ts": MONEY,
        "Badge.svelte": """
            <script>
              import { price } from "$lib/money"; // <import price>
              const count = writable(0); // <definition count>
            </script>
            {#if $count > 1} <!-- <read count> -->
              <b style={{ a: price(2) }}>price</b> <!-- <call price> -->
            {/if}
        """,
    },
    "swift": {
        "Disk.swift": """
            class Disk: Base {
                func save(to path: String) {} // <definition Disk.save>
            }
            extension Disk {
                func flush() { save(to: "x") } // <call Disk.save>
            }
        """,
        "Tests/DiskTests.swift": """
            func testSave() {
                let disk: Disk = make(save: true)
                disk.save(to: "y") // <call Disk.save>
            }
        """,
    },
    "scala": {
        "shop/Tax.scala": """
            package shop
            object Tax {
              def add(n: Int): Int = n // <definition Tax.add>
            }
        """,
        "app/TaxSuite.scala": """
            package app
            import shop._
            class TaxSuite extends FunSuite {
              test("adds") {
                Tax.add(1) // <call Tax.add>
              }
            }
        """,
    },
    "dart": {
        "lib/tax.dart": """
            int addVat(int n) { // <definition addVat>
              return n;
            }
            class Cart {
              int total() {
                return addVat(1); // <call addVat>
              }
            }
        """,
        "test/cart_test.dart": """
            import 'package:shop/tax.dart';
            void main() {
              test('adds', () {
                show(addVat: addVat(2)); // <call addVat>
              });
            }
        """,
    },
    "elixir": {
        "lib/tax.ex": """
            defmodule Shop.Tax do
              @spec valid?(integer) :: boolean
              def valid?(n) when n > 0, do: true # <definition Shop.Tax.valid?>
              def check(n), do: n |> valid?() # <call Shop.Tax.valid?>
            end
        """,
        "test/tax_test.exs": """
            defmodule TaxTest do
              alias Shop.{Cart, Tax}
              alias Shop.Tax, as: Vat
              test "is valid" do
                Shop.Tax.valid?(1) # <call Shop.Tax.valid?>
                Tax.valid?(1) # <call Shop.Tax.valid?>
                Vat.valid?(1) # <call Shop.Tax.valid?>
                Cart.valid?(1) # <call? Shop.Tax.valid?>
              end
            end
        """,
    },
    "lua": {
        "shop/tax.lua": """
            local M = {}
            function M.add(n) return n end -- <definition M.add>
            function M.twice(n) return M.add(n) end -- <call M.add>
            return M
        """,
        "spec/tax_spec.lua": """
            local tax = require("shop.tax")
            it("adds", function()
              tax.add(1) -- <call M.add>
            end)
        """,
    },
    "objc": {
        "Disk.h": """
            NS_ASSUME_NONNULL_BEGIN
            @interface Disk : NSObject
            - (void)save:(NSString *)path flush:(BOOL)now; // <definition Disk.save>
            @end
        """,
        "Disk.m": """
            #import "Disk.h"
            @implementation Disk
            - (void)save:(NSString *)path flush:(BOOL)now {} // <definition Disk.save>
            - (void)testFlush {
                [self save:@"a" flush:YES]; // <call Disk.save>
                [other save:@"b" flush:NO]; // <call? Disk.save>
                [other load:@"c" save:NO];
            }
            @end
        """,
    },
    "zig": {
        "tax.zig": "pub fn add(n: u32) u32 { return n; } // <definition add>\n",
        "main.zig": """
            const tax = @import("tax.zig");
            test "adds" {
                _ = tax.add(1); // <call add>
            }
        """,
    },
    "haskell": {
        "src/Shop/Tax.hs": """
            module Shop.Tax where
            addVat :: Int -> Int
            addVat n = n -- <definition addVat>
            other addVat = addVat
        """,
        "test/Spec.hs": """
            import Shop.Tax
            spec = do
              it "adds" $ do
                print (addVat 1) -- <call addVat>
        """,
    },
    "sql": {
        "schema.sql": """
            CREATE TABLE "shop"."orders" (id int, at TIMESTAMPTZ(6)); -- <definition orders>
            CREATE VIEW recent AS SELECT id FROM orders; -- <read orders>
        """,
        "002.sql": "ALTER TABLE orders ADD COLUMN total int; -- <read? orders>\n",
    },
    "terraform": {
        "variables.tf": 'variable "name" {} # <definition var.name>\n',
        "main.tf": """
            locals {
              name = "a-${var.name}" # <read var.name> <definition local.name>
            }
            resource "aws_vpc" "this" { # <definition aws_vpc.this>
              label = local.name # <read local.name>
            }
            resource "aws_subnet" "this" {
              vpc = aws_vpc.this.id # <read aws_vpc.this>
            }
        """,
    },
}
TESTED = {
    "swift": ("Disk.save", "testSave"),
    "scala": ("Tax.add", "adds"),
    "dart": ("addVat", "adds"),
    "elixir": ("valid?", "is valid"),
    "lua": ("M.add", "adds"),
    "objc": ("Disk.save", "Disk.testFlush"),
    "zig": ("add", "adds"),
    "haskell": ("addVat", "adds"),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_definitions_references_and_tests(graph_of, language):
    graph = graph_of(PROJECTS[language])
    check_marks(graph)
    if language in TESTED:
        symbol, test = TESTED[language]
        assert [one.name for one in graph.tests(symbol).tests] == [test]
    if language == "vue":
        uses = {(one.path, one.line) for one in graph.refs("CartRow").references}
        assert uses == {("Cart.vue", 5), ("Cart.vue", 9)}


def test_a_notebook_is_python_in_its_code_cells(graph_of):
    cells = [
        {"cell_type": "markdown", "source": ["load_rows()\n"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "from data import load_rows"]},
        {"cell_type": "code", "source": ["def show():\n", '    print("a", load_rows())\n']},
        {"cell_type": "code", "source": "load_rows()\nshow()"},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    found = graph_of({"data.py": "def load_rows(): ...\n", "a.ipynb": text}).refs("load_rows")
    assert [(one.role, one.within, one.text) for one in found.references[:2]] == [
        ("import", None, '"from data import load_rows"'),
        ("call", "show", json.dumps(cells[2]["source"][1])),
    ]
    assert len(found.references) == 3
    assert len(found.text_matches) == 2  # the Markdown cell, and the cell that is one string


def test_at_least_25_languages_are_in_the_graph():
    assert sum(bool(row.grammar and row.family) for row in LANGUAGES.values()) >= 25
