"""Imports that only a manifest explains."""

import json

import pytest

from tests.graph.marks import check_marks

VAT = "export function vat() {} // <definition vat>\n"
RUST_VAT = "pub fn vat() {} // <definition vat>\n"


def uses_vat(module):
    return f"import {{ vat }} from '{module}' // <import vat>\nvat() // <call vat>\n"


def options(**values):
    return json.dumps({"compilerOptions": values})


def package(name, **fields):
    return json.dumps({"name": name, **fields})


def pom(name, *dependencies):
    listed = "".join(f"<dependency><artifactId>{d}</artifactId></dependency>" for d in dependencies)
    return (
        f'<project xmlns="http://maven.apache.org/POM/4.0.0"><artifactId>{name}</artifactId>'
        f"<dependencies>{listed}</dependencies></project>"
    )


JAVA_NAMESAKES = {
    "libs/new-tax/src/main/java/tax/Tax.java": """
        package tax;
        public class Tax { public static void vat() {} } // <definition new-tax/src/main/java/tax/Tax.java::vat>
    """,
    "old/src/main/java/tax/Tax.java": "package tax;\nclass Tax { static void vat() {} }\n",
    "app/src/main/java/app/App.java": """
        package app;
        import tax.Tax;
        class App { void run() { Tax.vat(); } } // <call new-tax/src/main/java/tax/Tax.java::vat>
    """,
}
LAYOUTS = {
    "tsconfig paths, with comments": {
        "tsconfig.json": """\ufeff{ // aliases
            "compilerOptions": {"paths": {"@*": ["wrong/*"], /* longer */ "@lib/*": ["gone/*", "./b/*",],
              "tax": ["b/tax.ts"]},},
        }""",
        "b/tax.ts": VAT,
        "wrong/lib/tax.ts": "export const other = 1\n",
        "one.ts": uses_vat("@lib/tax.js"),
        "deep/two.ts": uses_vat("tax"),
    },
    "jsconfig baseUrl": {
        "web/jsconfig.json": options(baseUrl="src"),
        "web/src/billing/index.js": VAT,
        "web/src/pages/cart.js": uses_vat("billing"),
    },
    "tsconfig extends, from a file and from a package": {
        "package.json": package("root", workspaces=["config"]),
        "config/package.json": package("@shop/config"),
        "config/next.json": options(paths={"$/*": ["${configDir}/code/*"]}),
        "config/base.json": options(baseUrl="..", paths={"@tax": ["b/code/tax"]}),
        "a/tsconfig.json": '{"extends": ["missing", "../config/base", "./tsconfig.json"]}',
        "a/cart.ts": uses_vat("@tax"),
        "b/tsconfig.json": '{"extends": "@shop/config/next.json"}',
        "b/cart.ts": uses_vat("$/tax"),
        "b/code/tax.ts": VAT,
    },
    "tsconfig references": {
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "tsconfig.app.json": options(paths={"@/*": ["./client/*"]}),
        "client/tax.ts": VAT,
        "client/cart.ts": uses_vat("@/tax"),
    },
    "npm workspace, whose entry is built": {
        "package.json": package("root", workspaces={"packages": ["packages/*"]}),
        "packages/tax/package.json": package("@shop/tax", main="dist/cjs/index.js"),
        "packages/tax/src/index.ts": "export * from './vat'\n",
        "packages/tax/src/vat.ts": VAT,
        "packages/tax/test/index.ts": uses_vat(".."),
        "packages/web/cart.ts": uses_vat("@shop/tax"),
        "packages/web/deep.ts": uses_vat("@shop/tax/src/vat"),
    },
    "pnpm workspace with exports and imports": {
        "pnpm-workspace.yaml": "packages:\n  - 'libs/**'\n  - '!**/fixtures/**'\n",
        "libs/x/tax/package.json": package(
            "tax",
            exports={".": {"types": "./t.d.ts", "import": "./a/vat.js"}, "./rules/*": "./o/*.mjs"},
            imports={"#vat": {"default": "./a/vat.js"}},
        ),
        "libs/x/tax/tsconfig.json": options(rootDir="a", outDir="o"),
        "libs/x/tax/t.d.ts": "export declare const other: 1\n",
        "libs/x/tax/a/vat.ts": VAT,
        "libs/x/tax/a/own.ts": uses_vat("#vat"),
        "libs/z/fixtures/tax/package.json": package("tax"),
        "app/one.ts": uses_vat("tax"),
        "app/two.ts": uses_vat("tax/rules/vat"),
    },
    "a dependency on a folder": {
        "tax/package.json": package("@shop/tax", exports="./vat.js"),
        "tax/vat.js": VAT,
        "app/package.json": package("app", dependencies={"levy": "file:../tax"}),
        "app/cart.js": uses_vat("levy"),
        "stranger/cart.js": "import { vat } from '@shop/tax' // <import? vat>\n",
    },
    "cargo workspace": {
        "Cargo.toml": '[workspace.dependencies]\nshop-tax = { path = "crates/tax" }\n',
        "crates/tax/Cargo.toml": '[package]\nname = "shop-tax"\n[lib]\npath = "tax.rs"\n',
        "crates/tax/tax.rs": "pub mod rules;\npub use crate::rules::vat; // <import vat>\n",
        "crates/tax/rules.rs": RUST_VAT,
        "crates/tax/tests/shop_tax.rs": "use shop_tax::rules::vat; // <import vat>\n",
        "crates/all/Cargo.toml": '[package]\nname = "all"\n[dependencies]\nshop-tax.workspace = true\n',
        "crates/all/src/lib.rs": "pub extern crate shop_tax as tax;\n",
        "cli/Cargo.toml": """
            [package]
            name = "cli"
            [target.'cfg(unix)'.dependencies]
            kit = { path = "../crates/all", package = "all" }
        """,
        "cli/src/main.rs": """
            use kit::tax::rules::vat; // <import vat>
            use anyhow::anyhow;
            fn main() { vat(); } // <call vat>
        """,
    },
    "cargo programs beside a library": {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/lib.rs": "pub fn other() {}\n",
        "src/main.rs": "mod cart;\n" + RUST_VAT,
        "src/cart.rs": "use crate::vat; // <import vat>\nuse super::vat as v; // <import vat>\n",
        "tests/cart.rs": "mod common;\nfn t() { common::setup(); } // <call setup>\n",
        "tests/common/mod.rs": "pub fn setup() {} // <definition setup>\n",
    },
    "rust's inline modules": {
        "src/lib.rs": "mod tax;\npub use crate::tax::vat; // <import vat>\npub fn rate() {}\n",
        "src/tax.rs": """
            pub fn vat() {} // <definition vat>
            fn rate() {} // <definition tax.rs::rate>
            mod tests {
                use super::vat; // <import vat>
                use super::*;
                fn both() {
                    vat(); // <call vat>
                    super::rate(); // <call tax.rs::rate>
                }
            }
        """,
    },
    "c# namespaces that are not the folders": {
        "lib/Tax.cs": "namespace Shop;\nclass Tax {} // <definition Tax>\n",
        "lib/money/Rate.cs": "namespace Shop.Fees { class Rate {} } // <definition Rate>\n",
        "app/GlobalUsings.cs": "global using Shop.Fees;\n",
        "app/ui/Page.cs": """
            namespace Shop.Web;
            class Page {
                Tax tax; // <read Tax>
                Rate rate; // <read Rate>
            }
        """,
        "other/Bill.cs": "namespace Other;\nclass Bill { Tax tax; } // <read? Tax>\n",
    },
    "ruby's autoloading": {
        "app/models/tax_rate.rb": "class TaxRate\n  def self.vat; end # <definition vat>\nend\n",
        "app/jobs/bill.rb": "TaxRate.vat(1) # <call vat>\n",
    },
    "commonjs": {
        "cart.js": "class Cart {} // <definition Cart>\nmodule.exports = Cart; // <read Cart>\n",
        "vat.js": "module.exports = function addVat() {}; // <definition addVat>\n",
        "fees.js": "exports.gross = function () {}; // <definition gross>\n",
        "app.js": """
            const Basket = require("./cart"); // <import Cart>
            const vat = require("./vat"); // <import addVat>
            const fees = require("./fees");
            new Basket(vat()); // <call Cart> <call addVat>
            fees.gross(); // <call gross>
        """,
    },
    "rust's associated types": {
        "src/lib.rs": "mod parse;\npub struct Rate; // <definition Rate>\n",
        "src/parse.rs": """
            use crate::Rate; // <import Rate>
            struct Error; // <definition parse.rs::Error>
            impl TryFrom<u8> for Rate { // <read Rate>
                type Error = ();
            }
            struct Tax;
            impl TryFrom<u8> for Tax {
                type Error = ();
                fn check() -> Error {} // <read parse.rs::Error>
            }
        """,
    },
    "a static import": {
        "tax/Rate.java": "package tax;\npublic enum Rate { LOW } // <definition Rate>\n",
        "app/App.java": "package app;\nimport static tax.Rate.LOW; // <import Rate>\n",
    },
    "go.work and replace": {
        "go.work": "go 1.22\nuse (\n\t./app\n\t./tax // ours\n)\n",
        "tax/go.mod": "module example.com/tax\n",
        "tax/eu/vat.go": "package eu\nfunc Vat() {} // <definition Vat>\n",
        "copy/go.mod": "module example.com/tax\n",
        "fork/go.mod": "module example.com/fork\n",
        "fork/round.go": "package money\nfunc Round() {} // <definition Round>\n",
        "app/go.mod": "module example.com/app\nreplace other.org/money v1.0.0 => ../fork\n",
        "app/main.go": """
            package main
            import ("example.com/tax/eu"; "other.org/money")
            func main() { money.Round(); eu.Vat() } // <call Round> <call Vat>
        """,
    },
    "maven modules": {
        **JAVA_NAMESAKES,
        "app/pom.xml": pom("app", "middle", "junit"),
        "middle/pom.xml": pom("middle", "tax", "app"),
        "libs/new-tax/pom.xml": pom("tax"),
        "old/pom.xml": pom("old"),
    },
    "gradle modules": {
        **JAVA_NAMESAKES,
        "settings.gradle": "project(':middle').projectDir = file('mid')\n",
        "app/build.gradle": "dependencies {\n  // api project(':old')\n  api project(':middle')\n}\n",
        "mid/build.gradle.kts": "dependencies { api(projects.libs.newTax) }\n",
        "libs/new-tax/build.gradle": "plugins { id 'java' }\n",
        "old/build.gradle": "plugins { id 'java' }\n",
    },
    "composer": {
        "composer.json": json.dumps(
            {
                "autoload": {"psr-4": {"Acme\\Shop\\": "src/"}, "files": ["boot/functions.php"]},
                "autoload-dev": {"psr-4": {"Acme\\Shop\\": ["spec"]}, "classmap": ["old"]},
            }
        ),
        "src/Tax.php": "<?php\nnamespace Acme\\Shop;\nclass Tax {} // <definition Tax>\n",
        "boot/functions.php": "<?php\nnamespace Acme;\nfunction vat() {} // <definition vat>\n",
        "old/x/all.php": "<?php\nnamespace Legacy;\nclass Till {} // <definition Till>\n",
        "spec/TaxTest.php": "<?php\nnamespace Acme\\Shop;\nnew Tax(); // <call Tax>\n",
        "public/index.php": """
            <?php
            use Acme\\Shop\\Tax; // <import Tax>
            use function Acme\\vat; // <import vat>
            use Legacy\\Till; // <import Till>
        """,
    },
    "python projects": {
        "libs/tax/pyproject.toml": '[project]\nname = "tax"\n',
        "libs/tax/acme/tax/rules.py": "def vat(): ... # <definition vat>\n",
        "libs/tax/redis.py": "def connect(): ...\n",
        "libs/till/pyproject.toml": '[tool.setuptools]\npackage-dir = {"" = "code"}\n',
        "libs/till/code/till.py": "def ring(): ... # <definition ring>\n",
        "libs/old/setup.py": "setup(py_modules=['ledger'])\n",
        "libs/old/ledger.py": "def post(): ... # <definition post>\n",
        "libs/cfg/setup.cfg": "[options]\npackage_dir =\n    = inner\n",
        "libs/cfg/inner/stock.py": "def count(): ... # <definition count>\n",
        "app/main.py": """
            from acme.tax.rules import vat # <import vat>
            from till import ring # <import ring>
            from ledger import post # <import post>
            from stock import count # <import count>
        """,
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_imports_follow_the_manifests(graph_of, layout):
    check_marks(graph_of(LAYOUTS[layout]))


def test_a_python_project_does_not_capture_a_library_of_its_files_name(graph_of):
    graph = graph_of(LAYOUTS["python projects"] | {"app/cache.py": "import redis\n"})
    assert [edge.target_path for edge in graph.imports("app/cache.py")] == [None]


@pytest.mark.parametrize(
    ("exported", "is_row"),
    [
        ("memo(Row)", True),
        ("React.memo<Props>(forwardRef(Row), same);", True),
        ("connect(select, { open })(\n  withTheme(Row),\n)", True),
        ("Row as Component", True),
        ("memo((Row) => null)", False),
        ("(Row) => null", False),
        ("new Table(Row)", False),
    ],
)
def test_a_default_export_is_followed_through_its_wrappers(graph_of, exported, is_row):
    graph = graph_of(
        {
            "row.tsx": f"const Row = () => <tr />\nexport default {exported}\n",
            "index.ts": "export { default as Line } from './row'\n",
            "page.tsx": "import { Line } from '.'\nexport const Page = () => <Line />\n",
        }
    )
    found = {(r.line, r.certainty) for r in graph.refs("Row").references if r.path == "page.tsx"}
    assert found == ({(1, "resolved"), (2, "resolved")} if is_row else set())


def test_what_a_factory_makes_is_not_its_argument(graph_of):
    store = "function reducer() {}\nexport default createStore(reducer)\n"
    graph = graph_of({"store.js": store, "app.js": "import store from './store'\n"})
    assert {one.path for one in graph.refs("reducer").references} == {"store.js"}


@pytest.mark.parametrize("text", ["{", "[1]", "[" * 5000, '{"compilerOptions": 1, "imports": 2}'])
def test_a_malformed_manifest_costs_only_its_own_imports(graph_of, text):
    names = ("tsconfig.json", "package.json", "pnpm-workspace.yaml", "Cargo.toml", "pom.xml")
    files = {
        **dict.fromkeys((*names, "composer.json", "pyproject.toml", "go.mod"), text + "\n"),
        **{"a.rs": "use b::c;\n", "A.java": "import b.C;\n", "a.php": "<?php use B\\C;\n"},
        **{"a.py": "import b\n", "a.go": 'package a\nimport "b"\n'},
        "tax.ts": VAT,
        "cart.ts": uses_vat("./tax") + "import { vat as v } from 'tax' // <import? vat>\n",
    }
    check_marks(graph_of(files))


def test_a_changed_manifest_updates_the_graph(cc, make_repo):
    files = {
        "tsconfig.json": '{"extends": "./base.json"}',
        "base.json": options(paths={"tax": ["old.ts"]}),
        **{"old.ts": VAT, "new.ts": VAT, "cart.ts": uses_vat("tax")},
    }
    repo = make_repo(files, git=False)
    cc.index(repo, vectors=False)
    for edit, target in (
        ({}, "old.ts"),
        ({"base.json": options(paths={"tax": ["./new.ts"]})}, "new.ts"),
        ({"tsconfig.json": None}, None),
    ):
        repo.write(edit)
        assert {edge.target_path for edge in cc.graph(repo).imports("cart.ts")} == {target}


def test_a_c_header_stands_for_the_struct_and_the_variable_behind_it(graph_of):
    files = {
        "table.h": """
            typedef struct entry entry; // <definition entry> <read entry>
            extern int used; // <definition used>
            typedef enum { FULL, EMPTY } state; // <definition FULL>
        """,
        "table.c": """
            #include "table.h"
            struct entry { int key; }; // <definition entry>
            int used; // <definition used>
            static char buffer[8]; // <definition table.c::buffer>
            char *peek(void) { return buffer; } // <read table.c::buffer>
        """,
        "main.c": """
            #include "table.h"
            static char buffer[8];
            int check(entry *one) { // <read entry>
                used = buffer[0]; // <write used>
                return FULL; // <read FULL>
            }
        """,
    }
    check_marks(graph := graph_of(files))
    assert [one.path for name in ("entry", "used") for one in graph.find(name)] == ["table.c"] * 2


def test_a_macro_for_linkage_does_not_hide_a_c_function(graph_of):
    files = {
        "api.h": "LIB_API int (*lib_open)(File *f) LIB_ATTR; // <definition lib_open>\n",
        "use.c": '#include "api.h"\nint run() { return lib_open(1); } // <call lib_open>\n',
    }
    check_marks(graph_of(files))
