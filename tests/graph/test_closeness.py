"""The order of `tests`, and which tests are only counted."""

GO_TEST = 'package {}\nimport "testing"\n{}\nfunc {}(t *testing.T) {{ {} }}\n'


def test_direct_tests_lead_then_those_about_a_caller_and_distant_ones_are_counted(graph_of):
    steps = "".join(f"def step{n}():\n    step{n + 1}()\n" for n in range(12))
    code = f"{steps}def step12():\n    check_divisible()\n"
    code += "def check_divisible():\n    remainder()\ndef remainder(): ...\n"
    tests = "from calc import *\n"
    tests += "".join(f"def test_other_{n}():\n    step0()\n" for n in range(40))
    tests += "def test_divisible():\n    step0()\ndef test_last():\n    remainder()\n"
    found = graph_of({"calc.py": code, "test_all.py": tests}).tests("remainder")
    assert [one.name for one in found.tests[:2]] == ["test_last", "test_divisible"]
    assert (found.total, found.distant, found.next_offset) == (20, 22, None)


def test_a_go_test_whose_package_cannot_link_the_symbol_is_left_out(graph_of):
    uses = 'import "example.com/shop/store"'
    graph = graph_of(
        {
            "go.mod": "module example.com/shop\n",
            "store/store.go": "package store\ntype Store struct{}\nfunc (s Store) Set() {}\nfunc Open() {}\n",
            "store/store_test.go": GO_TEST.format("store", "", "TestOwn", "made().Set()"),
            "app/app_test.go": GO_TEST.format("app", uses, "TestApp", "store.Open(); made().Set()"),
            "web/web_test.go": GO_TEST.format("web", "", "TestHeader", "made().Set()"),
        }
    )
    assert [one.name for one in graph.tests("Store.Set").tests] == ["TestOwn", "TestApp"]


def test_a_dedicated_test_is_listed_though_it_gets_there_by_reflection(graph_of):
    tests = "def test_round_cents():\n    run('x')\ndef test_other():\n    run('y')\n"
    graph = graph_of({"money.py": "def round_cents(): ...\n", "test_money.py": tests})
    assert [(t.name, t.route, t.certainty) for t in graph.tests("round_cents").tests] == [
        ("test_round_cents", (), "possible")
    ]


def test_a_route_passes_through_an_interface_and_a_closure_in_typescript(graph_of):
    code = """
        function remainder(a: number, b: number) { return a % b }
        const Check = define((self) => {
          self.hooks.run = (n) => remainder(n, 2);
        });
        export interface Schema { even(): Schema }
        const methods = { even() { return new Check() } };
        export function schema(): Schema { return install(methods) }
    """
    tests = """
        import type { Schema } from "./schema";
        test("takes two", () => { const one: Schema = given(); one.even() });
        test("takes none", () => { given() });
    """
    (test,) = graph_of({"schema.ts": code, "a.test.ts": tests}).tests("remainder").tests
    assert (test.name, test.via[:2]) == ("takes two", ("Schema.even", "methods.even"))


def test_of_two_equal_routes_the_test_named_after_the_class_leads(graph_of):
    code = "class Invoice:\n    def total(self): ...\ndef run():\n    Invoice().total()\n"
    tests = "from shop import run\ndef test_a():\n    run()\ndef test_invoice():\n    run()\n"
    found = graph_of({"shop.py": code, "test_all.py": tests}).tests("Invoice.total")
    assert [one.name for one in found.tests] == ["test_invoice", "test_a"]
