"""Each of these was once stated falsely, with a citation."""

import re
from pathlib import Path

import pytest

from codecite.repomap.flows import Flows
from codecite.repomap.repo_map import RepoMap
from tests.report.pages import in_order, parts
from tests.report.samples import ONE_SCRIPT

GO = {
    "go.mod": "module example.com/tonic\n\ngo 1.22\n",
    "README.md": "Tonic is a small web framework.\n\n    go get example.com/tonic\n    go run main.go\n",
    "doc.go": "/*\nPackage tonic serves requests.\n\n\tfunc main() {\n\t}\n*/\npackage tonic\n",
    "mode.go": """
        package tonic

        import "os"

        const EnvMode = "TONIC_MODE"

        func mode(key string) string {
        \t// os.Getenv("ONLY_A_COMMENT")
        \treturn os.Getenv(EnvMode) + os.Getenv(key)
        }
        """,
    "server.go": """
        package tonic

        import "example.com/tonic/binding"

        type Engine struct{}

        func (e *Engine) ServeHTTP(path string) {
        \tbinding.Default(path)
        \tmode(path)
        \troute(path)
        }
        """,
    "tree.go": "package tonic\n\nfunc route(path string) {\n\tmode(path)\n}\n",
    "binding/fast.go": "//go:build fast\n\npackage binding\n\nfunc Default(s string) {}\n",
    "binding/slow.go": "//go:build !fast\n\npackage binding\n\nfunc Default(s string) {}\n",
}
RUST = {
    "Cargo.toml": """
        [package]
        name = "seek"

        [dependencies]
        memchr = "2"
        serde = { version = "1", optional = true }
        """,
    "README.md": "```\n$ cargo binstall seek\n$ cargo build --release\n$ ./seek --version\n```\n",
    "build.rs": "fn main() {}\n",
    "src/lib.rs": """
        /*!
        Finds lines in files.
        */

        #[test]
        fn finds_nothing() {
            find();
        }

        pub fn find() {}

        #[cfg(test)]
        mod tests {
            const CODE: &str = "
        fn main() {
        }";

            #[test]
            fn finds() { std::env::var("ONLY_IN_A_TEST"); }
        }
        """,
}
JAVA = {
    "pom.xml": """
        <project>
          <dependencies>
            <dependency><artifactId>guava</artifactId><version>33</version></dependency>
            <dependency><artifactId>junit</artifactId><scope>test</scope></dependency>
          </dependencies>
          <build>
            <dependency><artifactId>proguard</artifactId></dependency>
          </build>
        </project>
        """,
    "src/Reader.java": """
        /** Reads <a href="https://example.com">JSON</a> as a {@link Token#NUMBER number}. */
        public class Reader {}
        """,
}


def test_a_main_in_a_comment_a_string_or_a_build_script_is_no_program(indexed):
    assert "doc.go" not in parts(indexed("go", GO).explain())["Entry points"]
    assert "Entry points" not in parts(indexed("rust", RUST).explain())


def test_a_c_project_has_no_self_test_for_a_program_and_no_cpp(indexed):
    files = {
        "hash.h": "int hash(void);\n",
        "hash.c": "#ifdef HASH_TEST\nint main(void) { return 0; }\n#endif\n",
        "server.c": "#ifdef A\n#else\n#endif\nint main(void) { return 0; }\n",
    }
    said = parts(indexed("c", files).explain())
    assert re.findall("`(.*)`", said["Entry points"]) == ["server.c"]
    assert "Written in c (8 lines)." in said["Tech stack"]


def test_a_command_is_listed_under_what_it_does(indexed):
    def commands(name, files):
        table = parts(indexed(name, files).explain())["How to run and test it"]
        return re.findall(r"\| (\w+) \| `(.*)`", table)

    assert commands("rust", RUST) == [
        ("Install", "cargo binstall seek"),
        ("Build", "cargo build --release"),
        ("Test", "cargo test"),
    ]
    assert [job for job, _ in commands("go", GO)] == ["Install", "Test"], "it has no main.go"


def test_an_environment_variable_is_found_through_its_constant(indexed):
    table = parts(indexed("go", GO).explain())["Environment variables"]
    assert re.findall(r"`(\w+)`", table) == ["TONIC_MODE"]
    assert "Environment variables" not in parts(indexed("rust", RUST).explain())


def test_the_architecture_says_in_words_what_it_draws(indexed):
    [section] = (s for s in indexed("go", GO).explain().sections if s.title == "Architecture")
    labels = dict(re.findall(r'(n\d+)\["(.*)"', section.diagram))
    drawn = {(labels[a], labels[b]) for a, b in re.findall(r"(n\d+) --> (n\d+)", section.diagram)}
    rows = (re.findall("`(.*?)`", line) for line in section.text.split("\n") if " uses `" in line)
    assert drawn == {(source, target) for source, *targets in rows for target in targets}
    assert ("server.go", "binding/") in drawn, "though each build tag defines `Default`"


def test_the_architecture_of_a_workspace_has_the_uses_between_its_crates(indexed):
    def crate(name, source):
        manifest = f'[package]\nname = "{name}"\n'
        return {f"{name}/Cargo.toml": manifest, f"{name}/src/lib.rs": source}

    front = """
        use seek::{
            walk::Walker,
        };
        // seek_print::Printer is only named here,
        pub fn run(walker: Walker) -> &str { "and here: seek_print::Printer" }
        """
    files = (
        crate("front", front)
        | crate("seek", "pub extern crate seek_walk as walk;\n")
        | crate("seek-walk", "pub struct Walker;\n")
        | crate("seek-print", "pub struct Printer(seek_walk::Walker);\n")
    )
    said = parts(indexed("workspace", files).explain())["Architecture"]
    assert re.findall(r"`([\w-]+)/\S*` uses `([\w-]+)/\S*`\.", said) == [
        ("front", "seek-walk"),
        ("seek-print", "seek-walk"),
    ]


def test_a_flow_numbers_its_arrows_in_the_order_of_the_code(indexed):
    [flow] = (s for s in indexed("go", GO).explain().sections if "flow from" in s.title)
    labels = dict(re.findall(r'(n\d+)\["(.*)"', flow.diagram))
    numbered = {labels[end]: n for n, end in re.findall(r'n0 -->\|"(\d)"\| (n\d+)', flow.diagram)}
    assert numbered["mode"] < numbered["route"]
    assert "`route` — calls `mode`" in flow.text, "a call that is not expanded is still named"


def test_a_flow_has_a_private_method_of_a_value_whose_type_is_not_known(indexed):
    files = GO | {
        "tree.go": """
            package tonic

            type node struct{}

            func (n *node) lookUp(path string) {
            \tmode(path)
            \tshift(path)
            }

            func shift(path string) {}

            func route(path string) {
            \tfor _, root := range roots() {
            \t\troot.lookUp(path)
            \t}
            }
            """
    }
    flow = parts(indexed("routed", files).explain())["Main flow from `Engine.ServeHTTP`"]
    assert in_order(flow, "- `route`", "  - `node.lookUp`"), flow
    assert "shift" not in flow, "a small helper is no step"


def test_a_flow_reaches_the_main_loop_past_long_set_up(indexed):
    body = "    step();\n" * 40
    set_up = "".join(f"void init{n}(void) {{\n{body}}}\n" for n in range(8))
    calls = "".join(f"    init{n}();\n" for n in range(8))
    loop = "void eventLoop(void) {\n" + "    poll();\n" * 12 + "}\n"
    files = {"server.c": f"{set_up}{loop}int main(void) {{\n{calls}    eventLoop();\n}}\n"}
    assert "  - `eventLoop`" in parts(indexed("looping", files).explain())["Main flow from `main`"]


def test_an_interface_that_only_builds_objects_is_not_the_main_flow(indexed):
    steps = "".join(f"def step{n}(x):\n" + "    x += 1\n" * 30 for n in range(7))
    calls = "".join(f"    step{n}(x)\n" for n in range(7))
    builders = "".join(f"def {name}():\n    return make()\n" for name in ("text", "number", "flag"))
    builders += "def make():\n    return fill()\ndef fill():\n" + "    x = 1\n" * 30
    uses = "from lib.types import text, number, flag\ntext()\nnumber()\nflag()\n"
    files = {
        "lib/__init__.py": "",
        "lib/types.py": builders,
        "lib/export.py": f"{steps}def export(x):\n{calls}",
        "tests/test_a.py": uses,
        "tests/test_b.py": f"{uses}from lib.export import export\nexport(1)\n",
    }
    said = parts(indexed("builders", files).explain())
    assert [title for title in said if title.startswith("Flow")] == ["Flow from `export`"]
    assert "first flow" not in said["Reading order"]


def test_a_script_at_the_top_of_a_workspace_is_not_its_product(graph_of):
    files = {
        "package.json": '{"private": true}',
        "measure.mjs": "console.log(1);\n",
        "packages/lib/index.ts": "export const one = 1;\n" * 20,
    }
    assert "measure.mjs" in RepoMap.of(graph_of("application", files)).code
    workspace = graph_of("monorepo", files | {"pnpm-workspace.yaml": "packages: [packages/*]\n"})
    assert list(RepoMap.of(workspace).code) == ["packages/lib/index.ts"]


def test_a_class_is_used_by_those_who_call_its_methods(indexed):
    files = {
        "pool.py": "class Pool:\n    def take(self):\n        pass\nPOOL = Pool()\n",
        "worker.py": "from pool import POOL\ndef work():\n    POOL.take()\n",
    }
    assert "| `Pool` |" in parts(indexed("pooled", files).explain("pool.py"))["Used by"]


def test_a_flow_has_only_the_constructor_that_is_called(graph_of):
    files = {
        "Token.java": "class Token {\n  Token() {}\n  Token(int n) {}\n}\n",
        "App.java": "class App {\n  static void main() {\n    new Token(1);\n  }\n}\n",
    }
    repo_map = RepoMap.of(graph_of("constructors", files))
    [main] = (s for s in repo_map.snapshot.symbols("App.java") if s.name == "App.main")
    assert [callee.signature for callee in Flows(repo_map).callees(main)] == ["Token(int n)"]


def test_a_self_test_in_c_is_a_test_and_no_main_definition(indexed):
    source = """
        #include <arpa/inet.h>
        #include <openssl/ssl.h>
        int hash(void) { return 1; }
        #ifdef HASH_TEST
        #if BIG
        #else
        #endif
        int hashTest(void) { return hash(); }
        #endif
        int rehash(void) { return hash(); }
        """
    said = parts(indexed("selftest", {"hash.c": source}).explain("hash.c"))
    assert re.findall("`(.*)`", said["Core classes and functions"]) == ["hash()", "rehash()"]
    assert "`hash.c` itself" in said["Tests"]
    assert re.findall("`(.*)`", said["External dependencies"]) == ["openssl"]


def test_a_table_of_settings_names_variables_only_if_the_environment_fills_it(indexed):
    table = 'package config\n\nvar options = map[string]int{\n\t"POOL_SIZE": 4,\n}\n'
    parser = 'package config\n\nimport "os"\n\nfunc Parse() { fill(os.Environ()) }\n'
    files = {"config/options.go": table}
    assert "Environment variables" not in parts(indexed("table", files).explain())
    filled = indexed("filled", files | {"config/parser.go": parser}).explain()
    assert "`POOL_SIZE`" in parts(filled)["Environment variables"]


def test_the_main_definitions_are_those_of_the_latest_version(graph_of):
    old = "export class Schema {\n" + "  check() {}\n" * 9 + "}\n"
    new = """
        export interface Schema {
          parse(): void;
        }
        export const Schema = define((inst) => {
          inst.run.parse = () => {
            return 1;
          };
        });
        """
    repo_map = RepoMap.of(graph_of("versions", {"src/v1/types.ts": old, "src/v2/types.ts": new}))
    ranked = [(symbol.path, symbol.name) for symbol in repo_map.ranked(repo_map.code)]
    assert ranked == [("src/v2/types.ts", "Schema"), ("src/v1/types.ts", "Schema")]


def test_tests_inside_a_source_file_are_its_tests_and_not_its_code(indexed):
    said = parts(indexed("rust", RUST).explain("src/lib.rs"))
    assert "`src/lib.rs` itself" in said["Tests"] and "Its tests" not in said["Not determined"]
    assert re.findall("`(.*)`", said["Core classes and functions"]) == ["find()"]
    assert "Finds lines in files." in said["Responsibility"]


@pytest.mark.parametrize(
    ("name", "files", "required", "optional"),
    [
        ("rust", RUST, ["memchr"], ["serde"]),
        ("java", JAVA, ["guava"], ["junit"]),
        (
            "python",
            {
                "pyproject.toml": '[project]\ndependencies = ["idna"]\n',
                "requirements.txt": "mkdocs==1.6\n",
                "docs/package.json": '{"dependencies": {"next": "15"}}',
                "app.py": "import idna\n",
            },
            ["idna"],
            ["mkdocs"],
        ),
    ],
)
def test_only_what_the_product_needs_is_required(indexed, name, files, required, optional):
    table = parts(indexed(name, files).explain())["Tech stack"]
    assert re.findall(r"(?m)^\| `(\w+)`.*\| required", table) == required
    assert re.findall(r"(?m)^\| `(\w+)`.*\| optional", table) == optional


def test_a_javadoc_is_quoted_without_its_markup(indexed):
    said = parts(indexed("java", JAVA).explain("Reader"))
    assert "Reads JSON as a number." in said["Responsibilities"]


def test_a_model_has_the_layers_that_it_runs_and_no_trait_that_is_switched_off(indexed, tmp_path):
    train = (
        ONE_SCRIPT["train.py"]
        .replace(
            "self.norm = nn.LayerNorm(", "kind = nn.LayerNorm\n                self.norm = kind("
        )
        .replace("self.norm(x), x, x)", "self.norm(x), x, x, alibi_slopes=None)")
    )
    files = {
        "train.py": train,
        "eval/launch.py": "import train\n\nif __name__ == '__main__':\n    train.model.backward()\n",
        "examples/convert_hf.py": (
            "def convert_hf(model):\n    for name in model.state_dict():\n        print(name)\n"
        ),
    }
    report = indexed("switched", files).report(tmp_path)
    overview, profile = (Path(file).read_text() for file in report.files[:2])
    assert "ALiBi" not in profile and in_order(profile, "`norm`: `LayerNorm`", "`out`")
    assert "Implemented, in examples only: Weight conversion" in overview
    purposes = {entry.path: entry.purpose for entry in report.training.entry_points}
    assert purposes["eval/launch.py"] == "evaluation or benchmark"
